package main

import (
	"database/sql"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// cpu returns the CPU time so far of the server, and of PostgreSQL if that is in use. Unlike the
// time on the clock, it means something on a busy machine. It needs Linux.
func (s site) cpu(server int) (time.Duration, error) {
	total, _ := cpuOf(server)
	if s.url == "" {
		return total, nil
	}
	db, err := sql.Open("pgx", s.url)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	var pids string
	err = db.QueryRow(`SELECT string_agg(pid::text, ' ') FROM pg_stat_activity`).Scan(&pids)
	postmaster := 0
	for text := range strings.FieldsSeq(pids) {
		pid, _ := strconv.Atoi(text)
		used, parent := cpuOf(pid)
		total, postmaster = total+used, max(postmaster, parent)
	}
	ended, _ := cpuOf(postmaster)
	return total + ended, err
}

// cpuOf includes the process's children that have ended.
func cpuOf(pid int) (used time.Duration, parent int) {
	const tick, parentField, firstTimeField = 10 * time.Millisecond, 1, 11
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, 0
	}
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	for _, field := range fields[firstTimeField : firstTimeField+4] {
		ticks, _ := strconv.Atoi(field)
		used += time.Duration(ticks) * tick
	}
	parent, _ = strconv.Atoi(fields[parentField])
	return used, parent
}
