package memlimit

import (
	"errors"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	if err := errors.Join(os.Unsetenv("GOMEMLIMIT"), os.Unsetenv("GOGC")); err != nil {
		panic(err)
	}
	Start()
	m.Run()
}

func TestASmallHeapMayGrowFurtherOnlyWhileCollectionsAreFrequent(t *testing.T) {
	await := func(gap time.Duration, want uint64) {
		t.Helper()
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); runtime.GC() {
			time.Sleep(gap)
			if metrics.Read(percent); percent[0].Value.Uint64() == want {
				return
			}
		}
		t.Fatalf("with collections %v apart, GOGC is %d, not %d", gap, percent[0].Value.Uint64(), want)
	}
	await(time.Millisecond, busyPercent)
	await(2*busyGap, calmPercent)
	await(time.Millisecond, busyPercent)
	large := make([]byte, smallHeap)
	await(time.Millisecond, calmPercent)
	runtime.KeepAlive(large)
}

func TestTheLimitFollowsTheLiveHeap(t *testing.T) {
	await := func(low, high int64) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); ; runtime.GC() {
			if now := debug.SetMemoryLimit(-1); low <= now && now <= high {
				return
			} else if time.Now().After(deadline) {
				t.Fatalf("the limit is %d MiB, not from %d to %d", now>>20, low>>20, high>>20)
			}
		}
	}
	large := make([]byte, 200<<20)
	await(250<<20, 280<<20)
	runtime.KeepAlive(large)
	await(minLimit, minLimit)
}
