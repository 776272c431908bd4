R"html(
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} - pleach</title>
<style>{style}</style>
</head>
<body>
<header>
  <h1><span>pleach</span> {title}</h1>
  <nav aria-label="Sections"></nav>
  <button id="theme" type="button" hidden>Light / dark</button>
</header>
<main>
{answers}
<noscript><p>The rest of this report needs JavaScript. It uses no network.</p></noscript>
</main>
<footer>
  <span class="origin">measured</span> timed or counted on the machine that ran this
  <span class="origin">recorded</span> replayed from a table
  <span class="origin">modelled</span> computed by a model
  <p>Brackets and whiskers hold 95% intervals.</p>
</footer>
<svg id="blank" hidden></svg>
<script id="data" type="application/json">{data}</script>
<script>{script}</script>
</body>
</html>
)html"
