package logs

import (
	"slices"

	"example.com/fission-bundle/internal/wire"
)

// maxJoined is where a line with no end is printed all the same.
const maxJoined = 4 << 20

// joiner puts the pieces of long lines together. Other instances' lines may come between them.
type joiner struct {
	// apart leaves the pieces as they are.
	apart bool
	begun []wire.LogLine
}

// join returns the lines that are now whole.
func (j *joiner) join(pieces []wire.LogLine) (whole []wire.LogLine) {
	for _, line := range pieces {
		if line.Stream == wire.PlatformStream {
			whole = append(whole, j.cutOff(line.Instance)...)
		}
		i := slices.IndexFunc(j.begun, func(b wire.LogLine) bool { return b.Instance == line.Instance && b.Stream == line.Stream })
		if i >= 0 {
			first := j.begun[i]
			first.Message, first.Partial = first.Message+line.Message, line.Partial
			line, j.begun = first, slices.Delete(j.begun, i, i+1)
		}
		if line.Partial && !j.apart && len(line.Message) < maxJoined {
			j.begun = append(j.begun, line)
		} else {
			whole = append(whole, line)
		}
	}
	return whole
}

// cutOff gives up the lines that an instance has begun, or with no name, that any has. The platform
// speaks where lines are missing, so what comes next may belong to another line.
func (j *joiner) cutOff(instance string) (cut []wire.LogLine) {
	j.begun = slices.DeleteFunc(j.begun, func(line wire.LogLine) bool {
		concerned := instance == "" || line.Instance == instance
		if concerned {
			cut = append(cut, line)
		}
		return concerned
	})
	return cut
}

// rest returns the lines whose ends have not come.
func (j *joiner) rest() []wire.LogLine { return j.begun }
