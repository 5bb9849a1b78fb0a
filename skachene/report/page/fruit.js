// Fetching fruit. The few that were asked for last are remembered.

import { request } from "./api.js";
import { Globe } from "./globe.js";
import { Photo } from "./photo.js";

const KEPT = 6;
const recent = new Map();

async function decodePicture(address) {
  if (address === null) return null;
  const image = new Image();
  image.src = address;
  await image.decode();
  return image;
}

async function download(id) {
  const { globe, color, relief, photo, ...rest } = await request(`fruit/${id}`);
  if (photo) {
    for (const view of Object.values(photo.views)) view.image = await decodePicture(view.image);
    return { ...rest, globe: new Photo(photo.radius, photo.views) };
  }
  const pictures = await Promise.all([color, relief].map(decodePicture));
  return { ...rest, globe: new Globe(globe), color: pictures[0], relief: pictures[1] };
}

/** Start on a fruit's shape and the model's points, which take the server a moment. */
export function prefetch(id) {
  const fruit = recent.get(id) ?? download(id);
  fruit.catch(() => recent.delete(id));
  recent.delete(id);
  recent.set(id, fruit);
  if (recent.size > KEPT) recent.delete(recent.keys().next().value);
  return fruit;
}

/** A fruit with its labels, which are never remembered, since another window may save them. */
export async function fetchFruit(id) {
  let fruit = await prefetch(id);
  const labels = await request(`labels/${id}`);
  if (labels.scan !== fruit.scan) {
    recent.delete(id);
    fruit = await prefetch(id);
  }
  return { ...labels, ...fruit };
}
