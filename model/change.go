package model

// A Change counts what a plan would do to some replicas, primary roles or tasks.
type Change struct {
	// Move counts those that would start on another worker in place of one that stops, and are in neither Start nor Stop.
	Move  int `json:"move"`
	Start int `json:"start"`
	Stop  int `json:"stop"`
	// Restart counts replicas that would stay, and be given new params.
	Restart int `json:"restart,omitempty"`
	// Unplaced counts those that would be left waiting, whether or not they wait now.
	Unplaced int `json:"unplaced"`
}

// Add adds another's counts to these.
func (c *Change) Add(other Change) {
	c.Move += other.Move
	c.Start += other.Start
	c.Stop += other.Stop
	c.Restart += other.Restart
	c.Unplaced += other.Unplaced
}

// Acts counts all that would be done.
func (c Change) Acts() int { return c.Move + c.Start + c.Stop + c.Restart }
