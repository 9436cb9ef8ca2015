package swf

// ReadWithin is Read with other limits.
var ReadWithin = read
