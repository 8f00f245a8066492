package train

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/shirou/gopsutil/v4/disk"
	"github.com/shirou/gopsutil/v4/mem"
	"golang.org/x/sys/cpu"

	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/spec"
)

// A Plan says where a training will run, and estimates what it needs. Sizes are in bytes, and zero if unknown.
type Plan struct {
	Device string `json:"device"`
	// Memory is for the longest row, of about Tokens tokens, with a rejected draft. Reserve is the part that is no tensor.
	Memory  int64 `json:"memory"`
	Reserve int64 `json:"reserve"`
	Tokens  int   `json:"tokens"`
	// Capacity is the device's memory, which rows of up to MostTokens fit.
	Capacity   int64 `json:"capacity"`
	MostTokens int   `json:"most_tokens"`
	// Download and Disk leave out what is there already.
	Download int64    `json:"download"`
	Disk     int64    `json:"disk"`
	Notes    []string `json:"-"`

	gpu  local.TrainingGPU
	load load
	// longest names the longest row, and rowBytes is its size.
	longest  string
	rowBytes int
}

// Without the tokenizer, a row's tokens are guessed from its bytes. Only a row that cannot fit at the most is refused.
const fewestTokenBytes, usualTokenBytes, mostTokenBytes = 3, 4, 5

// Examine returns the plan of a training that would be kept in folder, and why Run would refuse it.
func Examine(ctx context.Context, file *spec.Training, folder string) (Plan, error) {
	t := &training{Session: &Session{Training: file, Options: Options{Folder: folder}}}
	badInput := t.read()
	p, err := t.planAhead(ctx, t.given)
	for _, line := range []string{t.Trainer.Command, t.Student.Command, t.Student.Start, t.Student.Stop} {
		_, missing := spec.Scripts(line, t.Dir)
		for _, name := range missing { // The command may run it elsewhere.
			p.Notes = append(p.Notes, fmt.Sprintf("a command names %s, which is not in %s", name, t.Dir))
		}
	}
	if base := t.weights(); t.Trainer.Command != "" && p.Download == 0 && err == nil && local.NamesWeights(base) {
		if weights, unknown := local.DescribeWeights(ctx, base); unknown == nil { // The name may mean something only to the command.
			p.Download, p.Disk = weights.Missing, p.Disk+weights.Missing
		}
	}
	return p, cmp.Or(badInput, err)
}

// ExamineWriter returns the plan for training a local model as a spec's writer, with the default settings.
func ExamineWriter(ctx context.Context, base, folder string) (Plan, error) {
	trainer, _ := spec.ParseTrainer("") // The defaults are valid.
	s := &Session{Training: &spec.Training{Base: base, Trainer: trainer}, Options: Options{Folder: folder}}
	return s.plan(ctx, nil)
}

// MostTokens is the length of the longest row of a writer's that the device has room for, or zero if it sets no limit.
func (s *Session) MostTokens() int {
	if p := s.planned; s.forJudge || p.MostTokens != p.load.context && (p.gpu.Name != "" || s.Trainer.Python == "") {
		return p.MostTokens
	}
	return 0
}

// Fits reports whether a row seems to be within MostTokens. The trainer counts exactly, and leaves out any other that is not.
func (s *Session) Fits(row finetune.Row) bool {
	return s.MostTokens() == 0 || bytesOf(row)/usualTokenBytes <= s.MostTokens()
}

func bytesOf(row finetune.Row) int {
	const perTurn = 24 // A template marks each turn.
	size := len(row.Tools)
	for _, m := range row.Messages {
		calls, _ := json.Marshal(m.ToolCalls) // They were read from JSON.
		size += perTurn + len(m.Content) + len(m.Reasoning) + len(calls)
	}
	return size
}

// announce tells the user the plan, or refuses it.
func (s *Session) announce(ctx context.Context, rows []finetune.Row) error {
	p, err := s.planAhead(ctx, rows)
	if s.forWriter {
		s.planned = p
	}
	if err != nil || s.Warn == nil || p.Needs() == "" {
		return err
	}
	s.Warn(fmt.Sprintf("Training on %s: %s.", p.Device, p.Needs()))
	for _, note := range p.Notes {
		s.Warn("Warning: " + note + ".")
	}
	return nil
}

// planAhead is plan before any model has been stopped.
func (s *Session) planAhead(ctx context.Context, rows []finetune.Row) (Plan, error) {
	p, err := s.plan(ctx, rows)
	if busy := p.checkFree(); err != nil || busy == nil {
		return p, err
	} else if s.client().IsHere() && s.Student.Start+s.Student.Stop == "" {
		return p, busy
	}
	p.Notes = append(p.Notes, fmt.Sprintf("only %s of the GPU is free now; hone stops this training's models, "+
		"and waits a few minutes for any other program", report.Bytes(p.gpu.Free)))
	return p, nil
}

// plan returns an error for a training that cannot fit.
func (s *Session) plan(ctx context.Context, rows []finetune.Row) (p Plan, err error) {
	isBuiltIn := s.Trainer.Command == ""
	if p.Device = "your own command"; !isBuiltIn && !s.isManaged() {
		return p, nil
	}
	cache, err := local.OpenCache(nil)
	if err == nil && s.isManaged() {
		err = local.CheckAdaptable(s.Base)
	}
	if err == nil && isBuiltIn {
		err = p.findDevice(ctx)
	}
	if _, absent := exec.LookPath(s.Trainer.Python); err == nil && s.Trainer.Python != "" && absent != nil {
		err = fmt.Errorf("the trainer's python, %s, cannot be run; correct it, or remove it to have hone install one", s.Trainer.Python)
	}
	if _, absent := os.Stat(s.weights()); err == nil && filepath.IsAbs(s.weights()) && absent != nil {
		err = fmt.Errorf("the base %s is not there; name a folder of safetensors, or a repository", s.weights())
	}
	var python int64
	if err == nil && isBuiltIn && s.Trainer.Python == "" {
		p.Download, python, err = cache.PythonNeeds(p.gpu)
	}
	needsRepacking := s.isManaged() && !cache.IsRepacked(s.Base)
	if err != nil || !isBuiltIn && !needsRepacking {
		return p, err
	}
	weights, err := local.DescribeWeights(ctx, s.weights())
	if errors.Is(err, local.ErrUnknown) {
		return p, err
	} else if err != nil { // Fetching or loading the base will say more.
		p.Notes = append(p.Notes, fmt.Sprintf("there is no estimate, since the base could not be read (%v)", err))
		return p, nil
	}
	p.Download += weights.Missing
	p.load = loadOf(weights)
	p.load.rank, p.load.fourBit = int64(s.Trainer.Rank), s.Trainer.FourBit
	var repacked int64
	if needsRepacking {
		repacked = p.load.parameters * 9 / 16 // It is Q4_0 unless it is small, and then the difference is too.
	}
	// A checkpoint is four times an adapter, and is written beside the last.
	adapters := p.load.adapterBytes() * (8 + 2*int64(cmp.Or(s.Limits.Rounds, defaultRounds)))
	noSpace := p.checkDisk([]storage{{weights.Dir, "HF_HOME", weights.Missing}, {cache.Dir, "HONE_CACHE", python + repacked}, {s.Folder, "HONE_HOME", adapters}})
	if !isBuiltIn {
		return p, noSpace
	}
	return p, cmp.Or(p.checkMemory(rows, s.Trainer.Python != ""), noSpace)
}

func (p *Plan) findDevice(ctx context.Context) (err error) {
	if main, err := mem.VirtualMemoryWithContext(ctx); err == nil {
		p.Capacity = int64(main.Total)
	}
	switch p.gpu, err = local.FindTrainingGPU(ctx); {
	case err != nil:
		p.Device = "no device"
	case p.gpu.Name != "":
		p.Device, p.Capacity = p.gpu.Name, p.gpu.Total
	case runtime.GOOS == "darwin" && runtime.GOARCH == "arm64":
		p.Device = "Apple's GPU"
	default:
		p.Device = theCPU
	}
	return err
}

const theCPU = "the CPU"

// checkMemory fills in the estimate. The user's own Python may have a GPU that nvidia-smi does not list.
func (p *Plan) checkMemory(rows []finetune.Row, ownPython bool) error {
	for _, row := range rows {
		if size := bytesOf(row); size > p.rowBytes {
			p.longest, p.rowBytes = row.Parent, size
		}
	}
	l := &p.load
	if l.valueBytes, l.onCPU = 4, p.Device == theCPU; p.gpu.Name != "" || l.onCPU && cpu.X86.HasAVX512BF16 {
		l.valueBytes = 2
	}
	p.Tokens, p.Reserve = p.rowBytes/usualTokenBytes, reserve
	p.Memory, p.MostTokens = l.tensorBytes(p.Tokens)+reserve, l.longestRow(p.Capacity)
	isSure := p.gpu.Name != "" || !ownPython
	switch fewest := p.rowBytes / mostTokenBytes; {
	case l.fourBit && p.gpu.Name == "" && isSure:
		return errors.New("four_bit needs an NVIDIA GPU, and there is none; remove it")
	case l.context > 0 && fewest > 2*l.context: // The trainer counts exactly, and refuses a closer miss.
		return fmt.Errorf("%s has about %d tokens and the model takes %d; shorten or remove it", p.longest, p.Tokens, l.context)
	case p.Capacity == 0:
	case isSure && l.tensorBytes(fewest) > p.Capacity-reserve/2:
		return fmt.Errorf("the training needs about %s, and %s has %s; %s",
			report.Bytes(p.Memory), p.Device, report.Bytes(p.Capacity), p.advice())
	case !l.fits(p.rowBytes/fewestTokenBytes, p.Capacity):
		p.Notes = append(p.Notes, "it may run out of memory; if it does, "+p.advice())
	}
	return nil
}

// advice lists the settings that would make a training fit, or leave it more room.
func (p Plan) advice() string {
	var ways []string
	helps := func(change func(*load)) bool {
		changed := p.load
		change(&changed)
		return changed != p.load && changed.fits(p.Tokens, p.Capacity)
	}
	if p.MostTokens > 0 && p.Tokens > packTokens {
		ways = append(ways, fmt.Sprintf("shorten or remove %s, of about %d tokens (rows of up to %d should fit)",
			p.longest, p.Tokens, p.MostTokens))
	}
	if p.gpu.Name != "" && helps(func(l *load) { l.fourBit = true }) {
		ways = append(ways, "give the trainer `four_bit: true`")
	}
	if helps(func(l *load) { l.rank = min(l.rank, 16) }) {
		ways = append(ways, "give the trainer `rank: 16`")
	}
	return strings.Join(append(ways, "name a smaller base"), ", or ")
}

// checkFree returns an error while other programs leave the trainer too little of the GPU.
func (p Plan) checkFree() error {
	if p.Memory == 0 || p.gpu.Total == 0 || p.load.tensorBytes(p.rowBytes/mostTokenBytes) <= p.gpu.Free {
		return nil
	}
	return fmt.Errorf("the trainer needs about %s, and only %s of the %s is free; stop the program that nvidia-smi lists, "+
		"or if that is the student's server, give the student `start` and `stop` commands",
		report.Bytes(p.Memory), report.Bytes(p.gpu.Free), p.Device)
}

func (p Plan) outOfMemory(wasKilled bool) error {
	what := "ran out of memory on " + p.Device
	if wasKilled {
		what = "was killed, most likely for want of memory"
	}
	return fmt.Errorf("the trainer %s. Stop other programs, and the same command goes on from the last checkpoint; or %s",
		what, p.advice())
}

// A storage is the bytes that go into a folder, which a variable can move.
type storage struct {
	dir, variable string
	bytes         int64
}

func (p *Plan) checkDisk(all []storage) (err error) {
	needed := map[uint64]int64{} // A disk is known by its size.
	for _, s := range all {
		p.Disk += s.bytes
		dir := s.dir
		for _, missing := os.Stat(dir); missing != nil && dir != filepath.Dir(dir); _, missing = os.Stat(dir) {
			dir = filepath.Dir(dir)
		}
		if usage, unknown := disk.Usage(dir); unknown == nil && usage.Total > 0 {
			if needed[usage.Total] += s.bytes; needed[usage.Total] > int64(usage.Free) && err == nil {
				err = fmt.Errorf("the training needs at least %s on the disk of %s, where %s is free; "+
					"make room, or set %s to a folder on another",
					report.Bytes(needed[usage.Total]), dir, report.Bytes(int64(usage.Free)), s.variable)
			}
		}
	}
	return err
}

// Needs gives the estimates in words, or "" if there are none.
func (p Plan) Needs() string {
	var parts []string
	add := func(known bool, format string, args ...any) {
		if known {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(p.Memory > 0 && p.Capacity == 0, "about %s of memory", report.Bytes(p.Memory))
	add(p.Memory > 0 && p.Capacity > 0, "about %s of its %s", report.Bytes(p.Memory), report.Bytes(p.Capacity))
	add(p.Tokens > packTokens, "for a row of about %d tokens", p.Tokens)
	add(p.MostTokens > 0, "with room for rows of %d tokens", p.MostTokens)
	add(p.Download > 0, "%s to download", report.Bytes(p.Download))
	add(p.Disk > 0, "%s of disk", report.Bytes(p.Disk))
	return strings.Join(parts, ", ")
}
