package ui

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/batch/activity"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
)

// A task is a way to improve a spec, and the command that does it.
type task struct {
	Title, Command string
	Flags          []string
}

var tasks = map[string]task{
	"learn": {"Learning from past runs", "learn", nil},
	"tune":  {"Tuning the judge", "calibrate", []string{"--marked", "--tune"}},
	"train": {"Training a small judge", "calibrate", []string{"--tune", "--adapter"}},
}

// improve starts a task, or shows the one that this form, or another person, has started.
func (s site) improve(r *http.Request) (view, error) {
	name, kind := r.PathValue("name"), r.FormValue("task")
	if _, err := s.Host.Get(name); err != nil {
		return view{}, err
	} else if tasks[kind].Command == "" {
		return view{}, errNoPage
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	id := runner.IDFor(strings.Join([]string{"improve", name, kind, cmp.Or(r.FormValue("key"), runner.IDFor(""))}, " "))
	records, err := s.records(r, activity.Learning, time.Now().Add(time.Hour), 50)
	for _, other := range records {
		if other.Spec == name && other.Task == kind && (other.Running || other.ID == id) {
			return redirect("/learning/" + other.ID), nil
		}
	}
	record := activity.Record{
		Activity: store.Activity{ID: id, Kind: activity.Learning, Spec: name, Created: time.Now()}, Title: tasks[kind].Title, Task: kind,
	}
	if err = cmp.Or(err, record.Save(s.store)); err == nil {
		record, err = s.record(r, id)
	}
	if err == nil {
		if err = s.begin(record); err != nil {
			err = errors.Join(err, s.store.RemoveActivity(record.Activity))
		}
	}
	return redirect("/learning/" + id), err
}

func (s site) goOnLearning(r *http.Request) (view, error) {
	record, err := s.record(r, r.PathValue("id"))
	if err == nil && record.Task != "" && viewOf(record, time.UTC).IsUnfinished {
		if err = s.begin(record); errors.Is(err, store.ErrRunning) {
			err = nil
		}
	}
	return redirect("/learning/" + record.ID), err
}

func (s site) begin(record activity.Record) error {
	recipe, err := s.Host.Get(record.Spec)
	output := s.learnedPath(record)
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(output), 0o700)); err != nil {
		return err
	}
	t, limits := tasks[record.Task], s.uploads.Limits
	args := slices.Concat([]string{t.Command, recipe.Path, "-o", output}, t.Flags,
		[]string{"--total-tokens", fmt.Sprint(limits.Tokens), "--total-cost", fmt.Sprint(limits.Cost)})
	next := activity.Record{Activity: record.Activity, Title: record.Title, Task: record.Task}
	return s.uploads.Begin(record.Activity, next, func(ctx context.Context, tracker *activity.Tracker) error {
		return s.launch(ctx, tracker, args)
	})
}

var (
	learnedName = regexp.MustCompile(`^[^/\\]+\.learned-(\w{6})$`)
	notInAName  = regexp.MustCompile(`[^\pL\pN._-]+`)
)

// learnedPath has the start of the activity's id in its name, by which [site.Get] finds it.
func (s site) learnedPath(record activity.Record) string {
	return filepath.Join(activity.Folder(s.home, record.ID), fmt.Sprintf("%.60s.learned-%.6s.yaml", notInAName.ReplaceAllString(record.Spec, "-"), record.ID))
}

// Get also finds the specs that were learned on a page, which no other entrance serves.
func (s site) Get(name string) (runner.Recipe, error) {
	recipe, missing := s.Host.Get(name)
	if m := learnedName.FindStringSubmatch(name); missing != nil && m != nil {
		folders, _ := os.ReadDir(activity.Folder(s.home, "")) // There may be none.
		for _, folder := range folders {
			path := filepath.Join(activity.Folder(s.home, folder.Name()), name+".yaml")
			if _, err := os.Stat(path); err == nil && strings.HasPrefix(folder.Name(), m[1]) {
				return runner.Load(path, recipe.Overrides)
			}
		}
	}
	return recipe, missing
}

// learnedBy returns the name of the spec that an activity has written, or "".
func (s site) learnedBy(record activity.Record) string {
	path := s.learnedPath(record)
	if _, err := os.Stat(path); err != nil || record.Task == "" || record.Running {
		return ""
	}
	return strings.TrimSuffix(filepath.Base(path), ".yaml")
}

// learnedFiles returns a learned spec as it is to lie beside its base: alone, or in a zip file with the files that it names.
func (s site) learnedFiles(r *http.Request) (name string, data []byte, err error) {
	record, err := s.record(r, r.PathValue("id"))
	if err != nil || s.learnedBy(record) == "" {
		return "", nil, cmp.Or(err, errNoPage)
	}
	path := s.learnedPath(record)
	text, err := os.ReadFile(path)
	if base := extendsLine.FindSubmatch(text); base != nil {
		text = bytes.ReplaceAll(text, base[1], []byte(filepath.Base(string(base[1]))))
	}
	var archive bytes.Buffer
	out, folder, count := zip.NewWriter(&archive), os.DirFS(filepath.Dir(path)), 0
	err = cmp.Or(err, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		own := text
		if count++; name != filepath.Base(path) {
			own, err = fs.ReadFile(folder, name)
		}
		w, createErr := out.Create(name)
		if err = cmp.Or(err, createErr); err == nil {
			_, err = w.Write(own)
		}
		return err
	}), out.Close())
	if count == 1 {
		return filepath.Base(path), text, err
	}
	return s.learnedBy(record) + ".zip", archive.Bytes(), err
}

var extendsLine = regexp.MustCompile(`(?m)^extends: ["']?(.*?)["']?$`)
