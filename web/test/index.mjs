// Run by `go test ./e2e -run Web`, which provides the server and scripts the model.
// The files share one process, and so one browser.
import "./timeline.mjs";
import "./paths.mjs";
import "./pairing.mjs";
import "./transcript.mjs";
import "./composer.mjs";
import "./chat.mjs";
import "./settings.mjs";
import "./approvals.mjs";
import "./questions.mjs";
import "./access.mjs";
import "./usage.mjs";
import "./connection.mjs";
import "./slow-link.mjs";
import "./restart.mjs";
import "./sidebar.mjs";
import "./search.mjs";
import "./patch.mjs";
import "./start.mjs";
import "./changes.mjs";
import "./files.mjs";
import "./landing.mjs";
import "./back.mjs";
import "./composition.mjs";
import "./installed.mjs";
import "./terminal-keys.mjs";
import "./terminal.mjs";
import "./terminal-rows.mjs";
import "./terminal-answers.mjs";
import "./notifications.mjs";
import "./import.mjs";
import "./picture.mjs";
// These leave another folder chosen, and so come last.
import "./turns.mjs";
import "./compare.mjs";
import "./tasks.mjs";
import "./list.mjs";
