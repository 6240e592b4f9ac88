-- With the role in the index, a lookup finds a person's last post without reading any post.
DROP INDEX posts_by_date;
CREATE INDEX posts_by_date ON posts (thread_id, created_at, role);
