package member

import "testing"

func TestAHungNodeIsLeftAloneWhileOthersAnswer(t *testing.T) {
	c := compass{url: "a", entry: "a", nodes: []string{"a", "b", "c"}}
	for failures := 1; failures < entryEvery; failures++ {
		if c.turn(failures, c.url == "a"); c.url == "a" {
			t.Fatalf("it is dialled again after %d failures", failures)
		}
		c.turns = 0 // "later"
	}
	if c.turn(entryEvery, false); c.url != "a" {
		t.Errorf("after %d failures %q is dialled, want the entry", entryEvery, c.url)
	}
}

func TestEveryServerIsTriedWhenNoneAnswers(t *testing.T) {
	c, tried := compass{url: "a", entry: "balancer", nodes: []string{"a", "b", "c"}}, map[string]bool{}
	for failures := 1; failures <= 8; failures++ {
		c.turn(failures, true)
		tried[c.url] = true
	}
	if len(tried) != 4 {
		t.Errorf("tried %v", tried)
	}
}
