# Stop a job, and wait for its tasks to end
coordctl cancel etl
coordctl wait job etl
