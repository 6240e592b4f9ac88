-- A lookup finds the times of posts in `summaries`.
DROP INDEX posts_by_date;
