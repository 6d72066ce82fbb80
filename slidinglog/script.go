package slidinglog

import (
	"embed"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/authguard/authguard/dimensions"
)

//go:embed lua/*.lua
var luaFiles embed.FS

const claimLifetime = 24 * time.Hour

// scriptOptions is what a script needs to know of its host.
type scriptOptions struct {
	// receiptTTL is zero for a host that no other process shares and that never loses a reply.
	receiptTTL time.Duration
	// slack is added to every expiry.
	slack time.Duration
}

// script returns the Lua files and then the plan, as a Lua table. It defines run and thePlan.
// Redis builds every function anew for each call, so what the plan never uses is left out.
func (l *layout) script(options scriptOptions) string {
	files := []string{"log", "operation", "meter"}
	for _, rule := range slices.Concat(l.Tracks[:]...) {
		if file := rule.Algorithm.row().file; !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	if l.Breaker != nil {
		files = append(files, "breaker")
	}

	var script strings.Builder
	for _, file := range append(files, "block", "check", "give_back", "run") {
		source, _ := luaFiles.ReadFile("lua/" + file + ".lua") // They are embedded.
		script.Write(source)
	}
	fmt.Fprintf(&script, "local shapes = %s\n", luaList(l.shapes, func(s *shape) string { return s.lua(options.slack) }))
	fmt.Fprintf(&script, "local thePlan = %s\n", l.lua(options))
	return script.String()
}

func (l *layout) lua(options scriptOptions) string {
	var t luaTable
	t.set("tracks", luaList([]Track{Stranger, Trusted}, l.trackLua))
	t.set("blocks", luaList(l.blocks, (*shape).reference))
	t.set("anyBlock", l.anyBlock.reference())
	t.set("revocation", l.revocation.reference())
	t.setNumber("operationLength", l.operationLength)
	t.setText("positionsLayout", ">"+strings.Repeat("I2", len(l.shapes)))
	t.setDuration("slack", options.slack)
	if l.Breaker != nil {
		t.set("breaker", l.breakerLua())
	}
	if options.receiptTTL > 0 {
		mark := fmt.Sprintf("%x", l.Secret[:8])
		claim := (&shape{stateWidth: len(mark), keep: claimLifetime, cap: 1}).table(options.slack)
		claim.setText("mark", mark)
		t.set("claim", claim.String())
		t.setText("receiptTTL", milliseconds(options.receiptTTL))
	}
	return t.String()
}

func (l *layout) trackLua(track Track) string {
	var rules, meters []string
	for i, rule := range l.Tracks[track] {
		rules = append(rules, rule.lua(l.ruleShapes[track][i]))
		if rule.isMeter() {
			meters = append(meters, strconv.Itoa(i+1))
		}
	}
	var t luaTable
	t.set("rules", luaTable(rules).String())
	t.set("meters", luaTable(meters).String())
	t.set("logs", luaList(those(l.trackShapes[track], func(s *shape) bool { return s.stateWidth == 0 }), (*shape).reference))
	return t.String()
}

func (l *layout) breakerLua() string {
	const million = 1e6
	var t luaTable
	t.set("opened", l.breaker.opened.reference())
	t.set("probes", l.breaker.probes.reference())
	t.set("good", l.breaker.good.reference())
	t.set("bad", l.breaker.bad.reference())
	t.set("spoke", l.breaker.spoke.reference())
	t.setNumber("badPerMillion", int(math.Round(l.Breaker.ErrorRate*million)))
	t.setNumber("minAttempts", l.Breaker.MinAttempts)
	t.setDuration("slow", l.Breaker.Slow)
	t.setDuration("window", l.Breaker.Window)
	t.setDuration("openFor", l.Breaker.OpenFor)
	return t.String()
}

func (r Rule) lua(log *shape) string {
	var t luaTable
	t.set("log", log.reference())
	t.setNumber("limit", r.Capacity())
	t.setDuration("window", r.Window)
	t.setText("action", string(r.Action))
	t.setIf(r.Personal, "personal", "true")

	judge := r.Algorithm.row().function
	if r.isMeter() {
		t.set("algorithm", judge)
		t.setNumber("rate", r.Limit)
		t.setIf(r.Algorithm == LeakyBucket && r.Action != Shadow && r.Action != Tally, "queues", "true")
		judge = "meter"
	}
	t.setIf(r.Action != Tally, "judge", judge)
	t.setIf(r.Lockout > 0, "lockout", milliseconds(r.Lockout))
	t.setIf(r.Place.Per != dimensions.Everyone, "per", strconv.Itoa(log.tagOffset(r.Place.Per)))
	t.setIf(r.Distinct != dimensions.Everyone, "distinct", strconv.Itoa(log.tagOffset(r.Distinct)))
	return t.String()
}

func (s *shape) reference() string { return fmt.Sprintf("shapes[%d]", s.slot+1) }

func (s *shape) table(slack time.Duration) luaTable {
	var t luaTable
	t.setNumber("width", s.width())
	t.setNumber("cap", s.cap)
	t.setDuration("keep", s.keep)
	t.setText("ttl", milliseconds(s.keep+slack))
	return t
}

func (s *shape) lua(slack time.Duration) string {
	t := s.table(slack)
	t.setNumber("slot", s.slot+1)
	t.setNumber("markFrom", s.markStart+1)
	t.setNumber("markTo", s.markStart+s.markWidth())
	t.setIf(s.shared, "shared", "true")
	t.setIf(s.credit > 0, "credit", strconv.Itoa(s.credit*tagWidth))
	t.setIf(s.credit > 0, "counted", milliseconds(s.counted))
	return t.String()
}

// luaTable is the fields of a table constructor. No text of a user's ever goes into one.
type luaTable []string

func luaList[T any](items []T, expression func(T) string) string {
	var t luaTable
	for _, item := range items {
		t = append(t, expression(item))
	}
	return t.String()
}

func (t *luaTable) set(key, expression string)              { *t = append(*t, key+" = "+expression) }
func (t *luaTable) setText(key, text string)                { t.set(key, strconv.Quote(text)) }
func (t *luaTable) setNumber(key string, number int)        { t.set(key, strconv.Itoa(number)) }
func (t *luaTable) setDuration(key string, d time.Duration) { t.set(key, milliseconds(d)) }

func (t *luaTable) setIf(condition bool, key, expression string) {
	if condition {
		t.set(key, expression)
	}
}

func (t luaTable) String() string { return "{ " + strings.Join(t, ", ") + " }" }

func milliseconds(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }
