<?xml version="1.0" encoding="UTF-8"?>
<!-- {{ sign }} -->
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
  <url><loc>{{ site }}/</loc></url>
  {%- for page in pages %}
  <url><loc>{{ site }}/{{ page.path }}</loc></url>
  {%- endfor %}
</urlset>
