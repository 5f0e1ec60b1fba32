package member

import "testing"

func TestAHungNodeIsLeftAloneWhileOthersAnswer(t *testing.T) {
	c := serverList{url: "a", entry: "a", nodes: []string{"a", "b", "c"}}
	for failures := 1; failures < entryEvery; failures++ {
		c.next(failures, c.url == "a")
		if c.url == "a" {
			t.Fatalf("it is dialled again after %d failures", failures)
		}
		c.unanswered = 0 // "later"
	}
	c.next(entryEvery, false)
	if c.url != "a" {
		t.Errorf("after %d failures %q is dialled, want the entry", entryEvery, c.url)
	}
}

func TestEveryServerIsTriedWhenNoneAnswers(t *testing.T) {
	c, tried := serverList{url: "a", entry: "balancer", nodes: []string{"a", "b", "c"}}, map[string]bool{}
	for failures := 1; failures <= 8; failures++ {
		c.next(failures, true)
		tried[c.url] = true
	}
	if len(tried) != 4 {
		t.Errorf("tried %v", tried)
	}
}
