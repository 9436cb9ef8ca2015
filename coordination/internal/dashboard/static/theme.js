// Light or dark. This is no module, so that it runs before the page is first drawn.
{
  const root = document.documentElement;
  const system = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = localStorage.getItem("theme") ?? "";

  addEventListener("click", ({ target }) => {
    if (target.id !== "theme") return;
    const chosen = (root.dataset.theme || system()) === "dark" ? "light" : "dark";
    // To choose what the system has is to follow it again.
    root.dataset.theme = chosen === system() ? "" : chosen;
    localStorage.setItem("theme", root.dataset.theme);
  });
}
