package server

import (
	"testing"

	"acpbridge/internal/api"
)

func TestAnUnknownScreenAwaitsNoInputAndMotionEndsByItself(t *testing.T) {
	v := start(t).terminal("echo Settings; " + codexOfJanuary)
	v.do("tag", object{"agent": "codex"}, nil)
	var waited api.WaitForPaneResult
	v.Must("_bridge/status/wait", object{"pane_id": v.id, "states": []string{"idle", "unknown"}}, &waited)
	equal(t, *waited.Summary.Activity.State, "unknown")
	equal(t, waited.Summary.Context.AwaitingInput, false)

	for _, step := range [][2]string{{"• Working (2s • esc to interrupt)\n", "processing"}, {"• The first line of an answer\n", "idle"}} {
		v.do("input", object{"data": step[0]}, nil)
		v.Must("_bridge/status/wait", object{"pane_id": v.id, "states": step[1:]}, nil)
	}
	var stored api.TerminalStatesResult
	v.do("states", object{}, &stored)
	equal(t, stored.States[len(stored.States)-2].Rule, "codex/motion")
}
