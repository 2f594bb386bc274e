package picture

import (
	"bytes"
	"encoding/binary"
	"image"
	"iter"
	"slices"
)

// The markers of a JPEG's segments.
const (
	baselineFrame, extendedFrame, progressiveFrame = 0xc0, 0xc1, 0xc2
	startOfScan                                    = 0xda
	exifSegment                                    = 0xe1
)

// segments yields the marker and content of each segment in a JPEG's header, and nothing for another file.
func segments(file []byte) iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		rest, isJPEG := bytes.CutPrefix(file, []byte("\xff\xd8"))
		for isJPEG && len(rest) >= 4 && rest[0] == 0xff && rest[1] >= baselineFrame && rest[1] != 0xff && (rest[1] < 0xd0 || rest[1] > startOfScan) {
			end := 2 + int(binary.BigEndian.Uint16(rest[2:]))
			if end < 4 || end > len(rest) || !yield(rest[1], rest[4:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// isSequential reports whether a JPEG is known not to be progressive.
func isSequential(file []byte) bool {
	for marker := range segments(file) {
		if marker <= progressiveFrame {
			return marker == baselineFrame || marker == extendedFrame
		}
	}
	return false
}

// An orientation says how a camera was held, as a number from 1 to 8 in EXIF. Any other is upright.
type orientation uint16

func orientationOf(file []byte) orientation {
	const orientationTag, entrySize = 0x0112, 12
	for marker, content := range segments(file) {
		tiff, isEXIF := bytes.CutPrefix(content, []byte("Exif\x00\x00"))
		if marker != exifSegment || !isEXIF || len(tiff) < 8 {
			continue
		}
		var order binary.ByteOrder = binary.BigEndian
		if tiff[0] == 'I' {
			order = binary.LittleEndian
		}
		directory := tiff[min(order.Uint32(tiff[4:]), uint32(len(tiff)-2)):]
		entries := directory[2:]
		for entry := range slices.Chunk(entries[:min(int(order.Uint16(directory))*entrySize, len(entries))], entrySize) {
			if len(entry) == entrySize && order.Uint16(entry) == orientationTag {
				return orientation(order.Uint16(entry[8:]))
			}
		}
	}
	return 0
}

func (o orientation) swapsSides() bool { return 5 <= o && o <= 8 }

// size returns the size of a stored picture once it is upright.
func (o orientation) size(stored image.Point) image.Point {
	if o.swapsSides() {
		return image.Pt(stored.Y, stored.X)
	}
	return stored
}

// upright returns a stored picture as it is meant to be seen.
func (o orientation) upright(stored image.Image) image.Image {
	size := stored.Bounds().Size()
	shown := image.NewRGBA(image.Rectangle{Max: o.size(size)})
	for y := range size.Y {
		for x := range size.X {
			to := image.Pt(x, y)
			if o == 2 || o == 3 || o == 7 || o == 8 {
				to.X = size.X - 1 - x
			}
			if o == 3 || o == 4 || o == 6 || o == 7 {
				to.Y = size.Y - 1 - y
			}
			to = o.size(to)
			shown.Set(to.X, to.Y, stored.At(x, y))
		}
	}
	return shown
}
