package e2e

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"acpbridge/internal/testkit/testenv"
)

// TestOtherBrowsers runs the page's main flows in WebKit and in Firefox, each in a world of its own.
func TestOtherBrowsers(t *testing.T) {
	t.Parallel()
	ctx := t.Context() // as in TestWeb
	for _, engine := range []struct {
		name, driver string
		needs        string // a program beside the driver
		command      []string
	}{
		{"webkit", "WebKitWebDriver", "xvfb-run", []string{"xvfb-run", "--auto-servernum", "--server-args=-noreset -screen 0 1440x1000x24", "node"}},
		{"firefox", testenv.Root(".tools", "geckodriver", "bin", "geckodriver"), "firefox-esr", []string{"node"}},
	} {
		t.Run(engine.name, func(t *testing.T) {
			paths := needBrowser(t, "ALL TESTS OF THE WEB CLIENT IN "+engine.name, engine.driver, engine.needs)
			b := setUp(t).plain()
			b.ctx = ctx
			deadline, cancel := context.WithTimeout(ctx, 10*time.Minute) // a driver can hang
			defer cancel()
			script := exec.CommandContext(deadline, engine.command[0], append(engine.command[1:], "--test-reporter=spec", "test/webdriver/flows.mjs")...)
			home := b.root + "/browser"
			b.write(home+"/.config/gtk-3.0/gtk.css", "* { min-width: 0; padding: 0; margin: 0; }") // or WebKit's toolbar is wider than a phone
			b.write(home+"/.config/gtk-3.0/settings.ini", "[Settings]\ngtk-enable-animations=false\ngtk-cursor-blink=false")
			script.Env = []string{
				"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, "LANG=C.UTF-8", "WEB_SCREENSHOTS=" + os.Getenv("WEB_SCREENSHOTS"),
				"WEB_ENGINE=" + engine.name, "WEB_DRIVER=" + paths[0], "WEB_BROWSER=" + paths[1],
				"WEBKIT_SKIA_ENABLE_CPU_RENDERING=1", "NO_AT_BRIDGE=1", "GTK_A11Y=none", // there is no GPU, and no desktop
			}
			// The display, the driver and the browser go with the script, however that ends.
			script.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			script.Cancel = func() error { return syscall.Kill(-script.Process.Pid, syscall.SIGTERM) }
			script.WaitDelay = time.Second // for the output, which they would hold open
			browse(b, script)
			if err := script.Cancel(); !errors.Is(err, syscall.ESRCH) {
				must(t, err)
			}
		})
	}
}
