"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function recall(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

// Returns whether the browser has kept it.
function store(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

function download(name, value) {
  const file = new Blob([JSON.stringify(value, null, 1)], { type: "application/json" });
  const link = { href: URL.createObjectURL(file), download: name };
  Object.assign(document.createElement("a"), link).click();
}
