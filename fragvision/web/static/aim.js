// Draw a camera's region and scale on a still.

import { api, request } from "./api.js";
import { amount, busy, button, dialog, el, fill, toast } from "./dom.js";
import { corners, mark, picture, Viewer } from "./viewer.js";

const TRIES = 20;
const HINTS = {
  region: "Click the corners around the load.",
  line: "Drag along something of known length.",
  plane: "Click the four corners of a rectangle on the belt, in order.",
};

async function freshStill(path) {
  for (let n = 0; n < TRIES; n++) {
    const reply = await request("GET", `${path}/still.jpg`).catch(() => null);
    if (reply?.headers.get("X-Age-Seconds") < 3) return picture(URL.createObjectURL(await reply.blob()));
    await new Promise((resolve) => setTimeout(resolve, 300));
  }
  throw new Error("No frame is coming from this camera.");
}

export async function aimCamera(camera, path) {
  const viewer = new Viewer(), tools = el(".row"), old = await api("GET", `${path}/aim`);
  const drawn = { region: corners(old.region), line: corners(old.line, 2), plane: corners(old.plane, 4) };
  let regionChanged = false, scaleBy = null, current;
  const lengths = { line: [amount("Length (mm)", "length")], plane: [amount("First side (mm)", "first"), amount("Second side (mm)", "second")] };

  function take(points) {
    if (current === "region") {
      drawn.region = [...(regionChanged ? drawn.region : []), points[0]];
      regionChanged = true;
    } else {
      const earlier = current === "plane" && scaleBy === "plane" && drawn.plane.length < 4 ? drawn.plane : [];
      Object.assign(drawn, { line: [], plane: [], [current]: [...earlier, ...points] });
      scaleBy = current;
    }
    use(current);
  }

  function use(name) {
    current = name;
    viewer.use({ shape: name === "line" ? "line" : "point", done: take }, HINTS[name]);
    const tool = (key, text) => button(text, () => use(key), "", { ariaPressed: key === name });
    const clear = () => {
      [drawn.region, regionChanged] = [[], true];
      viewer.redraw();
    };
    fill(tools, tool("region", "Region"), button("Whole frame", clear), tool("line", "Scale by a line"), tool("plane", "Scale by a rectangle"), lengths[scaleBy]);
    viewer.redraw();
  }

  viewer.paint = (pen, unit) => {
    mark(pen, unit, drawn.region, true, "#38bdf8");
    mark(pen, unit, drawn.line, false, "#fbbf24");
    mark(pen, unit, drawn.plane, true, "#fbbf24");
  };
  viewer.use(null, busy("Waiting for a frame"));
  freshStill(path).then((still) => {
    viewer.show(still, still.naturalWidth, still.naturalHeight);
    use("region");
  }, (error) => viewer.use(null, error.message));

  const accept = ({ length, first, second }) => {
    if (!viewer.image) throw new Error("There is no frame to draw on.");
    const sides = scaleBy === "line" ? [length] : [first, second];
    if (scaleBy && !sides.every(Boolean)) throw new Error("Give the length of what you drew.");
    const scale = scaleBy && { [scaleBy]: `${drawn[scaleBy]},${sides}` };
    return api("PUT", `${path}/aim`, { json: { resolution: [viewer.width, viewer.height], scale, region: regionChanged ? drawn.region : null } });
  };
  if (await dialog(`Region and scale of ${camera}`, [tools, viewer.node], { action: "Save", accept, wide: true })) {
    toast("Saved in the site file. The camera takes it up in a moment.");
  }
}
