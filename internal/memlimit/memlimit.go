// Package memlimit keeps the process's memory close to what it really uses.
//
// By default Go lets the heap grow to twice what is live, and returns freed pages
// slowly, so a few large messages leave a peak of several times their size. A fixed
// limit would make the collector run without pause once more than that is live.
// So the limit here follows the live heap, and binds only while that is large.
//
// A small heap has the opposite fault: in a flood it is collected every few
// milliseconds, which delays all else. So for that long it may grow further.
package memlimit

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

const (
	// minLimit leaves ordinary work, with a few megabytes live, to the default pacing.
	minLimit = 32 << 20
	// The heap may grow between two collections by minHeadroom, or by a quarter if that is more.
	minHeadroom, headroomShare = 12 << 20, 4
	// While less than smallHeap is live and collections are less than busyGap apart, GOGC
	// is busyPercent and not calmPercent, its default. That costs about 5 MB.
	smallHeap                = 4 << 20
	busyGap                  = 100 * time.Millisecond
	calmPercent, busyPercent = 100, 200
)

// Start adjusts the runtime's soft memory limit and pacing after each collection, for
// the rest of the process's life. It does nothing if GOMEMLIMIT or GOGC is set.
func Start() {
	if os.Getenv("GOMEMLIMIT") == "" && os.Getenv("GOGC") == "" {
		debug.SetMemoryLimit(minLimit)
		afterNextCollection(time.Time{})
	}
}

// adjust is given the time of the collection before the one that has just ended, if there was one.
func adjust(previous time.Time) {
	live, overhead := measure()
	debug.SetMemoryLimit(max(minLimit, overhead+live+max(minHeadroom, live/headroomShare)))
	if live < smallHeap && time.Since(previous) < busyGap {
		debug.SetGCPercent(busyPercent)
	} else {
		debug.SetGCPercent(calmPercent)
	}
	afterNextCollection(time.Now())
}

func afterNextCollection(last time.Time) {
	runtime.AddCleanup(new(*byte), adjust, last) // the next collection frees this object
}

// measure returns the live heap, and the stacks, metadata and fragmentation that count toward the limit too.
func measure() (live, overhead int64) {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	value := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	return value(0), value(1) - value(2) - value(3) - value(4)
}

// largeAllocation is the size from which memory is worth the few milliseconds of a collection.
const largeAllocation = 8 << 20

// MakeRoom returns free memory to the system if size is large. Call it before
// that much is allocated outside Go's heap, as by SQLite, where the limit does not see it.
func MakeRoom(size int) {
	if size >= largeAllocation {
		release()
	}
}

// trimAfter is how much must have been allocated for another [Trim] to be worth a collection.
const trimAfter = 1 << 20

var allocatedAtTrim atomic.Uint64

// Trim returns free memory to the system, for a process that is about to be idle.
// Left to itself, the runtime would keep it for minutes.
func Trim() {
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(allocated)
	if now := allocated[0].Value.Uint64(); now-allocatedAtTrim.Load() >= trimAfter {
		allocatedAtTrim.Store(now)
		release()
	}
}

func release() {
	runtime.GC() // a pooled buffer, such as the JSON encoder's, survives one collection
	debug.FreeOSMemory()
}
