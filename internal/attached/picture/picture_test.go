package picture

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"testing"
)

// photo returns dark noise with a white top left corner.
func photo(width, height int) *image.Gray {
	p := image.NewGray(image.Rect(0, 0, width, height))
	for i := range p.Pix {
		p.Pix[i] = byte(rand.N(100))
	}
	draw.Draw(p, image.Rect(0, 0, width/4, height/4), image.White, image.Point{}, draw.Src)
	return p
}

func asJPEG(p image.Image) []byte {
	var b bytes.Buffer
	_ = jpeg.Encode(&b, p, nil)
	return b.Bytes()
}

func asPNG(p image.Image) []byte {
	var b bytes.Buffer
	_ = png.Encode(&b, p)
	return b.Bytes()
}

func withOrientation(file []byte, o uint16) []byte {
	tiff, order := []byte("MM\x00*"), binary.AppendByteOrder(binary.BigEndian)
	if o%2 == 0 {
		tiff, order = []byte("II*\x00"), binary.LittleEndian
	}
	tiff = order.AppendUint16(order.AppendUint32(tiff, 8), 1)
	tiff = order.AppendUint16(order.AppendUint32(order.AppendUint16(order.AppendUint16(tiff, 0x0112), 3), 1), o)
	segment := slices.Concat([]byte("Exif\x00\x00"), tiff, make([]byte, 6))
	return slices.Concat(file[:2], []byte{0xff, exifSegment, 0, byte(len(segment) + 2)}, segment, file[2:])
}

func previewOf(t *testing.T, file []byte) image.Image {
	t.Helper()
	small, err := Preview(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	preview, err := jpeg.Decode(bytes.NewReader(small))
	if err != nil {
		t.Fatal(err)
	}
	return preview
}

func isWhite(c color.Color) bool { return color.GrayModel.Convert(c).(color.Gray).Y > 240 }

func TestAPhotoIsMeasuredAndPreviewedUpright(t *testing.T) {
	file := asJPEG(photo(600, 300))
	for o, corner := range map[uint16]image.Point{1: {0, 0}, 2: {1, 0}, 3: {1, 1}, 4: {0, 1}, 5: {0, 0}, 6: {1, 0}, 7: {1, 1}, 8: {0, 1}, 9: {0, 0}} {
		turned, size, small := withOrientation(file, o), image.Pt(600, 300), image.Pt(512, 256)
		if 5 <= o && o <= 8 {
			size, small = image.Pt(300, 600), image.Pt(256, 512)
		}
		preview := previewOf(t, turned)
		if got := Size(bytes.NewReader(turned)); got != size || preview.Bounds().Size() != small {
			t.Errorf("orientation %d: the size is %v, and the preview's %v", o, got, preview.Bounds().Size())
		}
		if !isWhite(preview.At(corner.X*(small.X-1), corner.Y*(small.Y-1))) {
			t.Errorf("orientation %d: the white corner is not at %v", o, corner)
		}
	}
}

func TestAThumbnailIsUprightAndAFewKilobytes(t *testing.T) {
	file, err := Thumbnail(t.Context(), withOrientation(asJPEG(photo(1200, 900)), 6))
	if err != nil {
		t.Fatal(err)
	}
	small, err := jpeg.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	if size := small.Bounds().Size(); size != image.Pt(96, 128) || len(file) > 4<<10 || !isWhite(small.At(95, 0)) {
		t.Errorf("it has %v pixels and %d bytes, and its top right corner is %v", size, len(file), small.At(95, 0))
	}
}

func TestPreviewsOfOddPictures(t *testing.T) {
	icon := asPNG(photo(40, 40))
	if got, err := Preview(t.Context(), icon); err != nil || !bytes.Equal(got, icon) {
		t.Errorf("a small picture is not its own preview: %v", err)
	}
	if got := previewOf(t, asPNG(photo(60000, 1))).Bounds().Size(); got != image.Pt(512, 1) {
		t.Errorf("a line became %v", got)
	}
	padded := append(asPNG(image.NewNRGBA(image.Rect(0, 0, 9, 9))), make([]byte, preview.smallFile)...)
	if !isWhite(previewOf(t, padded).At(4, 4)) {
		t.Error("what is transparent is not white")
	}
}

func TestWhatCannotBeDecodedWithinTheBoundsHasNoPreview(t *testing.T) {
	huge := asPNG(photo(8, 8))
	copy(huge[16:], "\x00\x01\x00\x00\x00\x01\x00\x00")
	binary.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	if got := Size(bytes.NewReader(huge)); got != image.Pt(65536, 65536) {
		t.Errorf("the size is %v", got)
	}
	sequential := asJPEG(photo(8, 8))
	frame := bytes.Index(sequential, []byte{0xff, baselineFrame})
	copy(sequential[frame+5:], "\x0b\xd0\x0f\xc0") // 4032 by 3024
	if _, err := Preview(t.Context(), sequential); err != nil {
		t.Errorf("a phone's photo: %v", err)
	}
	progressive := slices.Clone(sequential)
	progressive[frame+1] = progressiveFrame
	whole := asJPEG(photo(600, 600))
	const screen, emptyFrame = "GIF89a\x08\x00\x08\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff", ",\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x01\x2c\x00;"
	for name, file := range map[string][]byte{
		"huge": huge, "progressive": progressive, "cut short": whole[:len(whole)-1000], "HEIC": []byte("\x00\x00\x00\x18ftypheic"), "empty": nil,
		"an empty frame": append([]byte(screen+emptyFrame), make([]byte, preview.smallFile)...),
	} {
		if _, err := Preview(t.Context(), file); !errors.Is(err, ErrNoPreview) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := image.Decode(contextReader{ctx, bytes.NewReader(whole)}); err == nil {
		t.Error("decoding outlasted its context")
	}
}

func FuzzOrientation(f *testing.F) {
	file := withOrientation(asJPEG(photo(8, 8)), 6)
	for cut := range 48 {
		f.Add(file[:cut])
		f.Add(slices.Concat(file[:cut], []byte{0xff}, file[cut+1:]))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if size := orientationOf(file).upright(photo(2, 3)).Bounds().Size(); size.X*size.Y != 6 {
			t.Errorf("2 by 3 pixels became %v", size)
		}
	})
}
