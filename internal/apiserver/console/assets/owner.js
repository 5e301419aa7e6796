// Who made an object.
import { choose, el, fill } from "./dom.js";
// The server makes settings.js.
import { settings } from "./settings.js";

// A user's option has this before the name, so that no name can be taken for another option.
const USER = "user:";

export function ownerOf({ metadata }) {
  return metadata.annotations?.[settings.ownerAnnotation] ?? "";
}

export function shortName(user) {
  return user.replace(/^system:serviceaccount:/, "");
}

// ownerFilter gives a select, a function that offers the owners of some objects in it, and a test of one object.
// `initial` is the value that the select starts with.
export function ownerFilter(me, onchange, initial = "") {
  const select = el("select", { id: "owner", onchange });

  function offer(objects, chosen = select.value) {
    const names = new Set(objects.map(ownerOf).filter(Boolean));
    // The chosen owner stays on offer after their last object has gone.
    if (chosen.startsWith(USER)) names.add(chosen.slice(USER.length));

    fill(select,
      el("option", { value: "" }, "Anyone"),
      me.user && el("option", { value: "mine" }, "Mine"),
      el("option", { value: "none" }, "Not recorded"),
      [...names].sort().map((name) => el("option", { value: USER + name }, shortName(name))),
    );
    choose(select, chosen);
  }

  function passes(object) {
    const owner = ownerOf(object);
    if (select.value === "") return true;
    if (select.value === "mine") return owner === me.user;
    if (select.value === "none") return owner === "";
    return USER + owner === select.value;
  }

  offer([], initial);
  return { select, offer, passes };
}
