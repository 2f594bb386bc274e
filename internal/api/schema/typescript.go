package schema

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"acpbridge/internal/api"
)

const header = `// Code generated from internal/api by "make generate". DO NOT EDIT.` + "\n"

// lineWidth is the page's. The output is laid out as Biome would, so that writing it needs no Node.js.
const lineWidth = 120

// TypeScript returns a module that declares every message and all the types in
// them. A string type that has constants becomes a union. It reads comments and
// constants from the source, so it must run inside the repository.
func TypeScript() (string, error) {
	src, err := readSource()
	if err != nil {
		return "", err
	}
	g := generator{source: src, types: map[string]reflect.Type{}, declarations: map[string]string{}}
	parts := []string{
		header,
		g.table("Methods", "What a client may ask of Bridge.", api.KindMethod),
		g.table("ClientMethods", "What Bridge may ask of a client.", api.KindClientMethod),
		g.table("Notifications", "What Bridge sends without waiting for an answer.", api.KindNotification),
		advertisedMethods(),
	}
	for _, t := range otherRoots {
		g.reference(t, "")
	}
	for _, name := range slices.Sorted(maps.Keys(g.declarations)) {
		parts = append(parts, g.declarations[name])
	}
	return strings.Join(parts, "\n"), g.err
}

// A generator declares each named type when it first meets it.
type generator struct {
	source
	types        map[string]reflect.Type // by name in TypeScript
	declarations map[string]string       // likewise
	err          error
}

// table declares the messages of one kind, by their names.
func (g *generator) table(name, doc string, kind api.Kind) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%sexport interface %s {\n", comment(doc, ""), name)
	for _, d := range api.Declarations() {
		if d.Kind != kind {
			continue
		}
		fmt.Fprintf(&b, "%s  %s: {\n    params: %s;\n", comment(g.comments[d.Name], "  "), propertyName(d.Name), g.reference(d.Params, "    "))
		if d.Result != nil {
			fmt.Fprintf(&b, "    result: %s;\n", g.reference(d.Result, "    "))
		}
		b.WriteString("  };\n")
	}
	return b.String() + "}\n"
}

// advertisedMethods declares the list that this version sends in its answer to initialize.
func advertisedMethods() string {
	var b strings.Builder
	b.WriteString(comment("The methods that a Bridge of this page's version advertises.", "") + "export const ADVERTISED_METHODS = [\n")
	for _, name := range api.NewInitializeResult("").AgentCapabilities.Meta.Bridge.Methods {
		fmt.Fprintf(&b, "  %q,\n", name)
	}
	return b.String() + "];\n"
}

func propertyName(name string) string {
	if strings.ContainsAny(name, "/-.") {
		return `"` + name + `"`
	}
	return name
}

// reference returns the expression for t, on a line with the given indent.
func (g *generator) reference(t reflect.Type, indent string) string {
	t = encodedAs(t)
	named := t.Name() != "" && !strings.Contains(t.Name(), "[") // an instance of a generic type is written out
	switch {
	case named && (t.Kind() == reflect.Struct || t == updateType || g.values[fullName(t)] != nil):
		g.declare(t)
		return t.Name()
	case t.Kind() == reflect.Struct:
		return g.object(t, indent)
	case t.Kind() == reflect.Map:
		return "Record<string, " + g.reference(t.Elem(), indent) + ">"
	case jsonType(t) == "array":
		return g.reference(t.Elem(), indent) + "[]"
	default:
		return jsonType(t)
	}
}

func (g *generator) declare(t reflect.Type) {
	name := t.Name()
	if other, known := g.types[name]; known {
		if other != t {
			g.err = errors.Join(g.err, fmt.Errorf("%v and %v would have the same name in TypeScript; rename one", other, t))
		}
		return
	}
	g.types[name] = t
	var declaration string
	switch {
	case t == updateType:
		declaration = union(name, g.updateVariants())
	case t.Kind() == reflect.String:
		declaration = union(name, g.values[fullName(t)])
	case len(fields(t)) == 0:
		declaration = "export type " + name + " = Record<string, never>;"
	default:
		declaration = "export interface " + name + " " + g.object(t, "")
	}
	g.declarations[name] = comment(g.comments[fullName(t)], "") + declaration + "\n"
}

func (g *generator) object(t reflect.Type, indent string) string {
	var b strings.Builder
	inner := indent + "  "
	for _, f := range fields(t) {
		name, typ := propertyName(f.name), g.reference(f.typ, inner)
		if f.optional {
			name += "?"
		}
		if f.nullable {
			typ += " | null"
		}
		fmt.Fprintf(&b, "%s%s%s: %s;\n", comment(g.comments[fullName(f.owner)+"."+f.goName], inner), inner, name, typ)
	}
	return "{\n" + b.String() + indent + "}"
}

func (g *generator) updateVariants() (variants []string) {
	for _, u := range updates {
		variants = append(variants, fmt.Sprintf("({ sessionUpdate: %q } & %s)", updateTag(u), g.reference(reflect.TypeOf(u), "")))
	}
	return variants
}

func union(name string, members []string) string {
	if line := fmt.Sprintf("export type %s = %s;", name, strings.Join(members, " | ")); len(line) <= lineWidth {
		return line
	}
	return fmt.Sprintf("export type %s =\n  | %s;", name, strings.Join(members, "\n  | "))
}

// comment returns text as a documentation comment on lines of its own, or "" for no text.
func comment(text, indent string) string {
	if text == "" {
		return ""
	}
	text = strings.ReplaceAll(text, "*/", `*\/`)
	if line := indent + "/** " + text + " */"; len(line) <= lineWidth {
		return line + "\n"
	}
	prefix := indent + " * "
	return indent + "/**\n" + prefix + strings.ReplaceAll(ansi.Wordwrap(text, lineWidth-len(prefix), ""), "\n", "\n"+prefix) + "\n" + indent + " */\n"
}
