import { render } from "preact";
import { leaveKeysToInputMethods } from "./browser/composition.ts";
import { Store } from "./browser/storage.ts";
import { fitAboveKeyboard } from "./browser/viewport.ts";
import { Computer } from "./state/computer.ts";
import { handleNotifications } from "./state/notifications.ts";
import { installWorker } from "./state/upgrade.ts";
import { App } from "./views/App.tsx";
import { ComputerContext } from "./views/useComputer.ts";
import "./styles/index.css";

// The computer that served the page. The path keeps two Bridges behind one proxy apart.
const computer = new Computer(new URL(".", location.href), new Store(`bridge:${location.pathname}:`));

fitAboveKeyboard();
leaveKeysToInputMethods();
handleNotifications();
computer.start();
render(
  <ComputerContext.Provider value={computer}>
    <App />
  </ComputerContext.Provider>,
  document.getElementById("app") as HTMLElement,
);

installWorker(computer.connection);
