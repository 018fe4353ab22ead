// One process runs every test, so that they share a browser.

import "./walkthroughs";
import "./form";
import "./queries";
import "./schedules";
import "./safety";
