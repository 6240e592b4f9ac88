-- On Stack Exchange an answer's address does not name its question.
CREATE INDEX posts_by_answer_page ON posts (url) WHERE url GLOB '*/a/*';
