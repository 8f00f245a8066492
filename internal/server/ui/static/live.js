// Keeps the page of a running run up to date, by rendering it again at each event.
const url = document.querySelector("[data-events]")?.dataset.events;
if (url) {
  const events = new EventSource(url);
  let turn = Promise.resolve();
  const refresh = async () => {
    const html = await (await fetch(location.pathname)).text();
    const main = new DOMParser().parseFromString(html, "text/html").querySelector("main");
    const shown = document.querySelectorAll("details");
    main.querySelectorAll("details").forEach((details, i) => (details.open = shown[i]?.open ?? false));
    document.querySelector("main").replaceWith(main);
  };
  for (const name of ["writing", "result"]) {
    events.addEventListener(name, () => (turn = turn.then(refresh, refresh)));
  }
  events.addEventListener("result", () => events.close());
}
