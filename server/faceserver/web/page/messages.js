/**
 * The messages of facecommon/messages/, as far as the page reads them.
 *
 * @typedef {object} Layout
 * @property {"pair" | "best" | "best-worst" | "rating"} response
 * @property {number} faces
 * @property {number} size_px
 * @property {string[]} keys
 *
 * @typedef {object} Presentation
 * @property {Record<string, Layout>} layouts
 * @property {number} gap_px
 * @property {string} background
 * @property {boolean} progress
 * @property {number} fixation_s
 * @property {number | null} exposure_s
 * @property {number | null} deadline_s
 *
 * @typedef {object} Greeting
 * @property {"greeting"} type
 * @property {string} study
 * @property {Presentation} presentation
 * @property {number} smallest_px
 * @property {string | null} language
 *
 * @typedef {object} Standing
 * @property {"standing"} type
 * @property {string} state
 * @property {number} answered
 * @property {number} total
 * @property {number} visit
 * @property {number} visits
 * @property {string | null} language
 *
 * @typedef {object} Faces
 * @property {"faces"} type
 * @property {string} faces_id
 * @property {number} position
 * @property {string} task
 * @property {string} question
 * @property {string | null} worst_question
 * @property {string[]} labels
 * @property {string | null} message
 *
 * @typedef {object} Page
 * @property {"page"} type
 * @property {string} name
 * @property {"read" | "choice" | "number" | "text"} kind
 * @property {string} language
 * @property {string} text
 * @property {string[]} options
 * @property {number | null} minimum
 * @property {number | null} maximum
 * @property {number} max_length
 * @property {boolean} optional
 *
 * @typedef {{type: "waiting", place: number}} Waiting
 * @typedef {{type: "completion", code: string | null, redirect: string | null}} Completion
 * @typedef {{type: "refusal", code: string, message: string}} Refusal
 * @typedef {Greeting | Standing | Faces | Page | Waiting | Completion | Refusal | {type: "done"}} Reply
 * @typedef {{type: string} & Record<string, unknown>} Request
 * @typedef {number | string | null} PageValue
 */

/** The server would not carry out a request, or the page cannot go on. */
export class Refused extends Error {
  /**
   * @param {string} code
   * @param {string} [message]
   */
  constructor(code, message = code) {
    super(message);
    this.code = code;
  }
}
