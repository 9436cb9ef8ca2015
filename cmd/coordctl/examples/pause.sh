# Keep replicas where they are during maintenance
coordctl pause
