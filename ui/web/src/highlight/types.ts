export type Token = [kind: string, text: string];

export interface Job {
  id: number;
  path: string;
  text: string;
  /** Each line is read by itself, since the text may start inside a string or a comment. */
  isFragment: boolean;
}

export interface Result {
  id: number;
  /** For each line of the text a line of JSON, with its tokens. Missing for a language that isn't known. */
  lines?: string;
}
