coordctl unpin orders 7
