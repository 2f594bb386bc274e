package main

import (
	"errors"
	"path/filepath"
	"time"

	"acpbridge/internal/testkit/testenv"
	"acpbridge/internal/testkit/testmodel"
)

// A timedModel is a scripted model that notes when it is asked.
type timedModel struct {
	*testmodel.Model
	asked chan time.Time
}

// useRealAgent sets the lab up for one pinned agent, named by its table, and starts the model that it asks.
func (l *lab) useRealAgent(table string) (timedModel, error) {
	m := timedModel{testmodel.Start(), make(chan time.Time, 1)}
	m.Otherwise(func(string) testmodel.Reply {
		m.asked <- time.Now()
		return testmodel.Reply{testmodel.Say("OK.")}
	})
	env, err := testenv.Home(filepath.Join(l.dir, "home"), m.URL)
	if err != nil {
		m.Close()
		return m, err
	}
	env = append(env, "TMPDIR="+l.dir)
	l.env, l.agents = env, testenv.Agents()
	for other := range l.agents {
		if other != table {
			l.agents[other] = testenv.Command("absent")
		}
	}
	return m, nil
}

// time runs a turn, and adds how long it took to ask the model.
func (m timedModel) time(into *delays, turn func() error) error {
	began := time.Now()
	if err := turn(); err != nil || len(m.asked) == 0 {
		return errors.Join(errors.New("the agent sent no request to its model"), err)
	}
	*into = append(*into, (<-m.asked).Sub(began))
	return nil
}
