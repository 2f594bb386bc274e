import "./offline.ts";
import "./notifications.ts";
