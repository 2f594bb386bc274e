// Package picture measures pictures and makes small previews of them.
//
// It reads PNG, JPEG, GIF and WebP, and turns a JPEG upright as a browser does.
// Whatever a header promises, a preview takes bounded memory and time.
package picture

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	_ "image/png" // for image.Decode
	"io"
	"time"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // for image.Decode

	"acpbridge/internal/memlimit"
)

const (
	// maxStep is the longer side of the largest picture that scaling makes on its way, in pixels.
	maxStep = 1024
	// maxDecoded is the memory for decoding one picture. It holds a phone's photo of 12 megapixels.
	maxDecoded = 48 << 20
	// decodeTimeout is many times what such a photo takes. A small JPEG can ask for thousands of passes.
	decodeTimeout = 10 * time.Second
)

// A version is a small copy of a picture.
type version struct {
	side      int // the longer one, in pixels
	quality   int
	smallFile int // the size up to which a picture is left as it is
}

var (
	// A photo's preview takes 25 to 50 KB.
	preview = version{side: 512, quality: 60, smallFile: 32 << 10}
	// Its thumbnail takes 2 to 4 KB, and is enough to tell what it shows.
	thumbnail = version{side: 128, quality: 50, smallFile: 4 << 10}
)

// ErrNoPreview is the error for a picture that is too large, damaged, or of another format.
var ErrNoPreview = errors.New("this attachment has no preview")

// Size returns the size at which a picture is shown, or zero if its header cannot be read.
func Size(file io.Reader) image.Point {
	var head bytes.Buffer
	config, _, err := image.DecodeConfig(io.TeeReader(file, &head))
	if err != nil {
		return image.Point{}
	}
	return orientationOf(head.Bytes()).size(image.Pt(config.Width, config.Height))
}

// Preview returns a picture as a small JPEG, or as it is if that is small already.
func Preview(ctx context.Context, file []byte) ([]byte, error) { return preview.of(ctx, file) }

// Thumbnail is like [Preview], in about a tenth of the bytes.
func Thumbnail(ctx context.Context, file []byte) ([]byte, error) { return thumbnail.of(ctx, file) }

func (v version) of(ctx context.Context, file []byte) ([]byte, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(file))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrNoPreview, err)
	case config.Width < 1 || config.Height < 1 || config.Width > maxDecoded/bytesPerPixel(file, format, config.ColorModel)/config.Height:
		return nil, fmt.Errorf("%w: it has %d by %d pixels", ErrNoPreview, config.Width, config.Height)
	case len(file) <= v.smallFile:
		return file, nil
	}
	memlimit.MakeRoom(config.Width * config.Height) // what was left from reading it, or of the picture before
	ctx, cancel := context.WithTimeout(ctx, decodeTimeout)
	defer cancel()
	whole, _, err := image.Decode(contextReader{ctx, bytes.NewReader(file)})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoPreview, err)
	}
	if whole.Bounds().Empty() { // a GIF's first frame has a size of its own
		return nil, fmt.Errorf("%w: its first frame is empty", ErrNoPreview)
	}
	var small bytes.Buffer
	err = jpeg.Encode(&small, orientationOf(file).upright(v.shrink(whole)), &jpeg.Options{Quality: v.quality})
	return small.Bytes(), err
}

// bytesPerPixel returns the most memory that decoding takes for each pixel.
func bytesPerPixel(file []byte, format string, model color.Model) int {
	const coefficient = 4 // bytes, which a progressive JPEG keeps for each sample
	samples := 3
	if model == color.CMYKModel || model == color.RGBAModel {
		samples = 8 // the decoder converts them into a second picture
	}
	switch {
	case format == "jpeg" && isSequential(file):
		return samples
	case format == "jpeg":
		return samples * (1 + coefficient)
	case format == "webp" || model == color.RGBA64Model || model == color.NRGBA64Model || model == color.Gray16Model:
		return 8
	default:
		return 4
	}
}

// shrink scales a picture down, on white, since JPEG has no transparency.
// The scalers that look at every pixel need more memory than the picture, so it takes a few quick steps.
func (v version) shrink(picture image.Image) image.Image {
	size := picture.Bounds().Size()
	longer := max(size.X, size.Y)
	for step := min(4*v.side, maxStep); step >= v.side; step /= 2 {
		side := min(step, longer)
		smaller := image.NewRGBA(image.Rect(0, 0, max(size.X*side/longer, 1), max(size.Y*side/longer, 1)))
		draw.Draw(smaller, smaller.Rect, image.White, image.Point{}, draw.Src)
		draw.ApproxBiLinear.Scale(smaller, smaller.Rect, picture, picture.Bounds(), draw.Over, nil)
		picture = smaller
	}
	return picture
}

// A contextReader fails once its context has ended, which is the only way to stop a decoder.
type contextReader struct {
	ctx context.Context
	io.Reader
}

func (r contextReader) Read(b []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(b)
}
