import { api, download } from "./api.js";
import { amount, busy, button, el, empty, field, filePicker, fill, note, number, toast } from "./dom.js";
import { PhotoEditor } from "./photo.js";

export function photosPage(main, signal) {
  let photos = [], wanted = null, waiting = 0, queue = Promise.resolve();
  const list = el(".list"), progress = el(), names = el("datalist", { id: "blast-names" });
  const blast = field("Blast, for new photos", { list: "blast-names", maxLength: 200, placeholder: "optional" });
  const ball = amount("Ball diameter (mm)", "ball", localStorage.ball, { placeholder: "optional" });
  const picker = () => filePicker("Add photos", { multiple: true, accept: "image/*,.heic,.heif" }, add, ".primary");
  const editor = new PhotoEditor(refresh, signal);
  const welcome = el(".stage.alone", { hidden: true },
    empty("Drop photos of a muck pile here", "Every fragment is outlined and sized. Give the diameter of your scale balls first, or draw a line of known length afterwards.", picker()));
  const page = el(".workbench", {},
    el("aside.rail.stack", {}, picker(), blast, ball, names, progress, list, download("Export training data", "training-data.zip")),
    welcome, editor.stage, editor.panel);
  page.ondragover = () => page.classList.add("dropping");
  page.ondragleave = () => page.classList.remove("dropping");
  page.ondrop = (event) => {
    page.classList.remove("dropping");
    add([...event.dataTransfer.files]);
  };
  fill(main, page);

  function add(files) {
    const query = { blast: blast.lastChild.value, ball_mm: (localStorage.ball = ball.lastChild.value) };
    waiting += files.length;
    files.forEach((file, n) => {
      queue = queue.then(async () => {
        fill(progress, busy(`Outlining ${file.name}${waiting > 1 ? `, with ${waiting - 1} to go` : ""}`));
        try {
          const { id, notes } = await api("POST", "photos", { file, query });
          notes.forEach((text) => toast(text));
          if (!n && !signal.aborted) location.hash = `#photos/${id}`;
          await refresh();
        } catch (error) {
          toast(error.message, true);
        }
        if (!--waiting) fill(progress);
      });
    });
  }

  function draw() {
    const current = photos.find((photo) => photo.id === wanted) ?? photos[0];
    const groups = new Map(photos.map((photo) => [photo.blast, photos.filter((own) => own.blast === photo.blast)]));
    fill(list, [...groups].map(([name, own]) => [
      el("h3", {}, name || "No blast"),
      own.map((photo) => el("a.thumbnail", { href: `#photos/${photo.id}`, title: photo.name, ariaCurrent: photo === current ? "true" : null },
        el("img", { src: `api/photos/${photo.id}/thumbnail.jpg`, alt: "", loading: "lazy" }), el("span", {}, photo.name),
        el("small", {}, photo.p80_mm ? `P80 ${number(photo.p80_mm, 0)} mm` : "No sizes yet"))),
    ]));
    welcome.hidden = Boolean(current);
    editor.stage.hidden = editor.panel.hidden = !current;
    wanted ??= current?.id;
    if (current) editor.open(current, groups.get(current.blast));
  }

  async function refresh() {
    photos = await api("GET", "photos");
    if (signal.aborted) return;
    draw();
  }

  editor.stage.hidden = editor.panel.hidden = true;
  api("GET", "blasts").then((blasts) => fill(names, blasts.map(({ blast }) => el("option", { value: blast }))), () => {});
  return (part) => {
    wanted = +part || null;
    refresh().catch((error) => fill(list, note(error.message, true), button("Try again", refresh)));
  };
}
