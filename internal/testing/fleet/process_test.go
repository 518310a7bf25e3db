package fleet

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// process is seen from outside through /proc.
type process struct {
	b       *testing.B
	pid     int
	command *exec.Cmd
}

// startProcess passes on nothing of this environment: no collector, and no cloud's credentials.
func startProcess(b *testing.B, environment []string, program string, args ...string) *process {
	b.Helper()
	log, err := os.Create(filepath.Join(b.TempDir(), "log"))
	require.NoError(b, err)
	defer log.Close()
	p := &process{b: b, command: exec.CommandContext(b.Context(), program, args...)}
	p.command.Env, p.command.Stdout, p.command.Stderr = append([]string{"AWS_EC2_METADATA_DISABLED=true"}, environment...), log, log
	require.NoError(b, p.command.Start())
	p.pid = p.command.Process.Pid
	b.Cleanup(func() {
		p.stop()
		if text, _ := os.ReadFile(log.Name()); b.Failed() {
			fmt.Printf("%s ends with:\n%s\n", program, text[max(0, len(text)-4000):])
		}
	})
	return p
}

func (p *process) stop() {
	_ = p.command.Process.Kill()
	_ = p.command.Wait()
}

func (p *process) fields(file, after string) []string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.pid, file))
	require.NoError(p.b, err)
	_, rest, found := strings.Cut(string(text), after)
	require.True(p.b, found, "the operator has ended")
	return strings.Fields(rest)
}

func (p *process) number(text string) float64 {
	number, err := strconv.ParseFloat(text, 64)
	require.NoError(p.b, err)
	return number
}

// cpu is the time of all its threads so far, in user and kernel mode. See proc_pid_stat(5).
func (p *process) cpu() time.Duration {
	const tick, user, kernel = 10 * time.Millisecond, 11, 12
	stat := p.fields("stat", ") ")
	return tick * time.Duration(p.number(stat[user])+p.number(stat[kernel]))
}

// resident is in MiB, and includes the pages of the program itself.
func (p *process) resident() float64 { return p.mebibytes("VmRSS:") }

func (p *process) mebibytes(field string) float64 {
	return p.number(p.fields("status", field)[0]) / 1024
}

// rest lets the operator be, and returns the median of its memory meanwhile: that swings with each collection.
func (p *process) rest() float64 {
	var samples []float64
	for end := time.Now().Add(*restTime); len(samples) == 0 || time.Now().Before(end); time.Sleep(time.Second / 2) {
		samples = append(samples, p.resident())
	}
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

func (p *process) reportMemory(atRest float64) {
	report(p.b, "memory at rest, the program's share, and the peak", "%.0f, %.0f, %.0f MiB", atRest, p.mebibytes("RssFile:"), p.mebibytes("VmHWM:"))
}

func freeAddress(b *testing.B) string {
	listener, err := new(net.ListenConfig).Listen(b.Context(), "tcp", "127.0.0.1:0")
	require.NoError(b, err)
	require.NoError(b, listener.Close())
	return listener.Addr().String()
}

func download(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}
