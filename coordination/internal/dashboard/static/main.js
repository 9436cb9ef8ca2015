// Every page works without these. They keep it live, and add to the keyboard.
import "./arrows.js";
import "./navigate.js";
import "./shortcuts.js";
import { refresh } from "./live.js";
import { localise } from "./times.js";

localise(document);
refresh();
