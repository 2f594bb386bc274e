import { render } from "preact";
import { fitAboveKeyboard } from "./browser/viewport.ts";
import { stayConnected, whenOnline } from "./net/connection.ts";
import { flush } from "./state/outbox.ts";
import { reportPresence } from "./state/presence.ts";
import { keepSubscribed } from "./state/push.ts";
import { watchRoster } from "./state/roster.ts";
import { route } from "./state/route.ts";
import { App } from "./views/App.tsx";
import "./styles/index.css";

fitAboveKeyboard();
watchRoster();
reportPresence();
keepSubscribed();
whenOnline(() => route.peek().session || flush()); // an open session does this once it has caught up
stayConnected();
render(<App />, document.getElementById("app") as HTMLElement);

// There are no service workers over plain HTTP. Without one, the page can neither open offline nor notify.
navigator.serviceWorker?.register("sw.js").catch(() => {});
