coordctl rerun etl
