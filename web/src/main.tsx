import { render } from "preact";
import { leaveKeysToInputMethods } from "./browser/composition.ts";
import { fitAboveKeyboard } from "./browser/viewport.ts";
import { computers } from "./state/computers.ts";
import { handleNotifications } from "./state/notifications.ts";
import { installWorker } from "./state/upgrade.ts";
import { App } from "./views/App.tsx";
import "./styles/index.css";

fitAboveKeyboard();
leaveKeysToInputMethods();
computers.start();
handleNotifications();
render(<App />, document.getElementById("app") as HTMLElement);

installWorker(computers.home.connection);
