package stdio

import (
	"cmp"

	"acpbridge/acp"
)

// settings is what an agent says of a session's models: among its options, or
// in the list that came before those.
type settings struct {
	ConfigOptions []struct {
		ID, Category string
		Options      []choice
	}
	Models struct {
		AvailableModels []struct{ ModelID, Name, Description string }
	}
}

// A choice is a value of an option, or a group of them.
type choice struct {
	acp.Choice
	Options []choice
}

// models returns the models, and the id of the option that selects one. With
// no such option, session/set_model does.
func (s settings) models() (models []acp.Choice, option string) {
	for _, o := range s.ConfigOptions {
		if o.Category == "model" || o.ID == "model" {
			return flatten(o.Options), o.ID
		}
	}
	var listed []choice
	for _, m := range s.Models.AvailableModels {
		listed = append(listed, choice{Choice: acp.Choice{Value: m.ModelID, Name: m.Name, Description: m.Description}})
	}
	return flatten(listed), ""
}

func flatten(choices []choice) (flat []acp.Choice) {
	for _, c := range choices {
		if c.Value != "" {
			c.Name = cmp.Or(c.Name, c.Value)
			flat = append(flat, c.Choice)
		}
		flat = append(flat, flatten(c.Options)...)
	}
	return flat
}
