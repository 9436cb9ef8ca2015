coordctl resume
