# Keep the primary of partition 7 on w1
coordctl pin orders 7 w1
