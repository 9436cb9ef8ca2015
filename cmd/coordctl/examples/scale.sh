# Give the group parse 50 tasks
coordctl scale etl parse 50
