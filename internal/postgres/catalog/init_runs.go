package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"
)

// Scripts can take long, so they run beside the calls, and hold none of the administrator's connections.
const (
	initTimeLimit = time.Hour
	// initPatience spares most scripts a second call.
	initPatience = time.Second
	// initsPerNamespace bounds a tenant's connections, and lets none wait for another tenant's scripts.
	initsPerNamespace = 4
	// The same scripts may fail for what is mended elsewhere, so they are tried again, ever more rarely.
	firstInitPause, longestInitPause = 5 * time.Second, 15 * time.Minute
)

// initRun is one attempt at a database's scripts.
type initRun struct {
	namespace string
	input     [sha256.Size]byte
	// earlier is how the last attempt at the same input failed.
	earlier error
	pause   time.Duration
	cancel  context.CancelFunc
	done    chan struct{}

	// These are set once it is done.
	err   error
	ended time.Time
}

func (r *initRun) isRunning() bool {
	select {
	case <-r.done:
		return false
	default:
		return true
	}
}

// outcome keeps to an earlier failure, so that another attempt is no news.
func (r *initRun) outcome() error {
	if r.isRunning() {
		return cmp.Or(r.earlier, fail(WaitingForScript, "the scripts of init are running"))
	}
	return r.err
}

// initRuns has the last attempt of each database. Its lock orders the calls for one database.
type initRuns struct {
	mu   sync.Mutex
	runs map[string]*initRun
}

func (i *initRuns) last(database string) *initRun {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.runs[database]
}

// start does nothing, and returns false, if the namespace has its share of runs.
func (i *initRuns) start(ctx context.Context, database string, run *initRun, work func(context.Context) error) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	running := 0
	for _, other := range i.runs {
		if other.namespace == run.namespace && other.isRunning() {
			running++
		}
	}
	if running >= initsPerNamespace {
		return false
	}
	ctx, run.cancel = context.WithTimeout(context.WithoutCancel(ctx), initTimeLimit)
	run.done, i.runs[database] = make(chan struct{}), run
	go func() {
		defer close(run.done)
		defer run.cancel()
		run.err = work(ctx)
		run.ended = time.Now()
	}()
	return true
}

// stop ends and forgets a database's attempt, and reports whether there was one.
func (i *initRuns) stop(database string) bool {
	i.mu.Lock()
	run := i.runs[database]
	delete(i.runs, database)
	i.mu.Unlock()
	if run != nil {
		run.cancel()
		<-run.done
	}
	return run != nil
}

const everyNamespace = ""

// cancelIn keeps the attempts of a namespace from committing.
func (i *initRuns) cancelIn(namespace string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, run := range i.runs {
		if namespace == everyNamespace || run.namespace == namespace {
			run.cancel()
		}
	}
}

// runInit returns nil once the scripts have committed. New scripts replace those that are running.
func (p *pass) runInit(ctx context.Context, plan *databasePlan) error {
	spec := plan.spec
	scripts, err := spec.Init.Read(ctx)
	if err != nil {
		p.stopped = err
		return err
	}
	run := &initRun{namespace: p.id.Namespace, pause: firstInitPause}
	run.input = sha256.Sum256(fmt.Appendf(nil, "%#v", []any{plan.claim.OID, spec.Schemas, spec.Extensions, scripts}))
	if last := p.inits.last(spec.Name); last != nil && last.input == run.input {
		if last.isRunning() || last.err == nil || time.Since(last.ended) < last.pause {
			return last.outcome()
		}
		run.earlier, run.pause = last.err, min(2*last.pause, longestInitPause)
	}
	if err := p.mayWrite(ctx); err != nil {
		return err
	}
	p.inits.stop(spec.Name)
	background := &pass{Server: p.Guarded(nil), id: p.id}
	if !p.inits.start(ctx, spec.Name, run, func(ctx context.Context) error { return background.initialize(ctx, spec, scripts) }) {
		return fail(WaitingForScript, fmt.Sprintf("waiting for the scripts of %d other databases of this namespace to end", initsPerNamespace))
	}
	select {
	case <-run.done:
	case <-ctx.Done():
	case <-time.After(initPatience):
	}
	return run.outcome()
}
