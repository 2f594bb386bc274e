package stdio

import (
	"testing"

	"acpbridge/acp"
)

func TestAnAlwaysOptionSaysHowLongItHolds(t *testing.T) {
	gemini, other := Gemini(nil, nil), New("other", nil, nil)
	for _, c := range []struct {
		cli                  *CLI
		id, kind, name, want string
	}{
		{other, "a", acp.AllowOnce, "Allow", "Allow"},
		{other, "a", acp.AllowAlways, "Always", "Always (may hold only while other stays running)"},
		{other, "a", acp.RejectAlways, "Never", "Never (may hold only while other stays running)"},
		{gemini, "proceed_always_tool", acp.AllowAlways, "Allow tool for this session", "Allow tool while Gemini stays running"},
		{gemini, "proceed_always_and_save", acp.AllowAlways, "Allow tool for all future sessions", "Allow tool for all future sessions"},
		{gemini, "new", acp.AllowAlways, "Trust", "Trust (may hold only while Gemini stays running)"},
	} {
		if got := c.cli.labelOptions(&launch{}, acp.ToolOther, []acp.PermissionOption{{ID: c.id, Kind: c.kind, Name: c.name}})[0].Name; got != c.want {
			t.Errorf("%q became %q, want %q", c.name, got, c.want)
		}
	}
}
