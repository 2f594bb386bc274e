package screen

import "strconv"

// A colour is the terminal's default if it is 0. Otherwise it is a kind, with an index or an RGB value in the low bits.
type colour uint32

const (
	basic   colour = 1 << 24 // one of 16
	indexed colour = 2 << 24 // one of 256
	rgb     colour = 3 << 24
	value   colour = 1<<24 - 1
)

// The parameters of SGR that set the first basic colour. Each colour's other forms are at the same distance.
const foreground, background = 30, 40

// A style is how a character is drawn. The zero style is the default.
type style struct {
	fg, bg colour
	flags  uint16 // bit n is set by SGR n, such as 1 for bold and 7 for inverse
}

const underline = 1 << 4

// apply takes the parameters of SGR, "select graphic rendition".
func (s *style) apply(params []param) {
	if len(params) == 0 {
		*s = style{}
	}
	for len(params) > 0 {
		n, details := params[0].value, params[1:]
		parts := 0
		for parts < len(details) && details[parts].afterColon {
			parts++
		}
		switch {
		case n == 0:
			*s = style{}
		case n == 4 && parts > 0 && details[0].value == 0:
			s.flags &^= underline
		case n <= 9:
			s.flags |= 1 << n
		case n == 21:
			s.flags |= underline
		case n == 22: // neither bold nor faint
			s.flags &^= 1<<1 | 1<<2
		case n == 25: // no blinking, slow or fast
			s.flags &^= 1<<5 | 1<<6
		case n >= 23 && n <= 29:
			s.flags &^= 1 << (n - 20)
		case n == 38:
			s.fg, parts = extendedColour(details, parts)
		case n == 48:
			s.bg, parts = extendedColour(details, parts)
		case n == 58: // the underline's, which is not kept
			_, parts = extendedColour(details, parts)
		case n/10 == 3, n/10 == 9:
			s.fg = basicColour(n)
		case n/10 == 4, n/10 == 10:
			s.bg = basicColour(n)
		}
		params = details[parts:]
	}
}

func basicColour(n int) colour {
	switch {
	case n%10 > 7:
		return 0
	case n >= 90:
		return basic | colour(n%10+8)
	default:
		return basic | colour(n%10)
	}
}

// extendedColour reads "5;INDEX" or "2;R;G;B", and returns how many parameters it took.
// If they are joined by colons there are that many parts, and a colour space may precede R.
func extendedColour(params []param, parts int) (_ colour, took int) {
	if parts > 0 {
		params = params[:parts]
	}
	switch {
	case len(params) >= 2 && params[0].value == 5:
		return indexed | colour(uint8(params[1].value)), max(parts, 2)
	case len(params) >= 4 && params[0].value == 2:
		if parts > 4 {
			params = params[1:]
		}
		return rgb | colour(uint8(params[1].value))<<16 | colour(uint8(params[2].value))<<8 | colour(uint8(params[3].value)), max(parts, 4)
	default:
		return 0, len(params)
	}
}

// appendTo appends the sequence that sets the style, whatever it was before.
func (s style) appendTo(out []byte) []byte {
	out = append(out, "\x1b[0"...)
	for n := 1; s.flags>>n != 0; n++ {
		if s.flags>>n&1 != 0 {
			out = appendParams(out, n)
		}
	}
	return append(s.bg.appendTo(s.fg.appendTo(out, foreground), background), 'm')
}

func (c colour) appendTo(out []byte, first int) []byte {
	switch n := int(c & value); {
	case c == 0:
		return out
	case c&^value == rgb:
		return appendParams(out, first+8, 2, n>>16, n>>8&0xff, n&0xff)
	case c&^value == indexed:
		return appendParams(out, first+8, 5, n)
	case n >= 8:
		return appendParams(out, first+60+n-8)
	default:
		return appendParams(out, first+n)
	}
}

func appendParams(out []byte, params ...int) []byte {
	for _, n := range params {
		out = strconv.AppendInt(append(out, ';'), int64(n), 10)
	}
	return out
}
