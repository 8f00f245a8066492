// Package prose reads text as people and models write it: its sentences, its Markdown, the
// wrappers around a reply, and whether it says anything. Of hone's, it imports only words.
package prose
