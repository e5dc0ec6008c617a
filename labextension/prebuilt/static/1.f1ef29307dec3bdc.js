"use strict";(self.rspackChunkvibenb=self.rspackChunkvibenb||[]).push([[1],{28(e,t,n){var o=n(29),i=n.n(o),l=n(30),r=(n.n(l))()(i());r.push([e.id,`/* A %%vibecheck cell's first line, completions and mistakes, in Lab's theme. */
.vibenb-magic-line,
.vibenb-magic-line span {
  color: var(--jp-mirror-editor-meta-color);
  font-weight: 600;
}
.cm-tooltip.vibenb-completion,
.cm-tooltip.cm-tooltip-hover:has(.vibenb-problem) {
  border: 1px solid var(--jp-border-color1);
  border-radius: 4px;
  background: var(--jp-layout-color1);
  color: var(--jp-ui-font-color1);
  box-shadow: var(--jp-elevation-z4);
  font: var(--jp-ui-font-size1) / 1.45 var(--jp-ui-font-family);
}
.cm-tooltip.cm-tooltip-autocomplete.vibenb-completion > ul {
  max-height: 19em;
}
.cm-tooltip.cm-tooltip-autocomplete.vibenb-completion > ul > li {
  padding: 4px 10px;
  font-family: var(--jp-ui-font-family);
}
.cm-tooltip.cm-tooltip-autocomplete.vibenb-completion > ul > li[aria-selected] {
  background: color-mix(in srgb, var(--jp-brand-color1) 20%, transparent);
  color: inherit;
}
.vibenb-completion .cm-completionLabel {
  display: inline-block;
  min-width: 20ch;
}
.vibenb-completion .cm-completionLabel,
.vibenb-problem code {
  font: var(--jp-code-font-size) var(--jp-code-font-family);
}
.cm-tooltip.vibenb-completion .cm-completionMatchedText {
  font-weight: bold;
  text-decoration: none;
}
.cm-tooltip.vibenb-completion .cm-completionDetail {
  color: var(--jp-ui-font-color2);
  font-style: normal;
}
.vibenb-problem {
  display: block;
  max-width: 70ch;
}
`,""]),n.d(t,{},{A:r})},18(e,t,n){n.d(t,{suiteEditing:()=>P});var o=n(19),i=n(4),l=n(6),r=n(13),a=n(20);let s=/^("[^"]*"|'[^']*'|[^\s"'{[#][^#]*?):(?:\s+|$)/,c=/"(?:[^"\\]|\\.)*"?|'[^']*'?|[[\]{},]|:\s+|(?:[^[\]{},:"'\s]|:(?!\s))(?:[^[\]{},:]|:(?!\s))*/g;function p(e,t){return void 0!==e.key&&""!==t&&!/^[#&[{]/.test(t)}function m(e,t,n){let o=n;for(let[i]of t.slice(n).matchAll(/-(?:\s+|$)/gy))u(e,o),e.push({kind:"list",column:o}),o+=i.length;u(e,o);let i=e.at(-1),l=i?.kind==="mapping"&&i.column===o?i:d(o);l!==i&&e.push(l);let r=s.exec(t.slice(o)),a=t.slice(o+(r?.[0].length??0));return l.key=r?.[1],void 0!==l.key&&l.entries.set(l.key,a),{mapping:l,value:a}}function d(e){return{kind:"mapping",column:e,entries:new Map}}function u(e,t){e.length=e.findLastIndex(e=>e.column<t||e.column===t&&"mapping"===e.kind)+1}function f(e,t){let n=t.entries.get("type")?.match(/\w+/)?.[0];return e.filter(e=>[void 0,n].includes(e.properties?.type?.const))}function b(e,t,n){let o=e.flatMap(e=>h(e.properties?.type??{}));return o.length&&!t.entries.has("type")?o.map(e=>({...e,label:`type: ${e.label}`,text:`type: ${e.text}`})):f(e,t).flatMap(e=>Object.entries(e.properties??{})).filter(([e])=>!t.entries.has(e)&&!(n&&"id"===e)).map(([e,{description:t=""}])=>({label:e,text:`${e}: `,description:t}))}function h(e){let t="boolean"===e.type?[!0,!1]:e.enum??[e.const],n=void 0===e.const?"":e.description??"";return t.filter(e=>void 0!==e).map(e=>({label:String(e),text:String(e),description:n}))}let v=a.y({override:[],defaultKeymap:!1});function y(e,t,n,o){var i,l,r;let s,u,v,y=t.doc.lineAt(n),g=t.doc.toJSON(),k=g.findIndex(e=>e.trim()),x=(i=g.slice(k+1),l=y.number-k-2,r=n-y.from,s=[],u=null,v=1/0,i.forEach((e,t)=>{let n=t===l?e.slice(0,r):e,o=n.length-n.trimStart().length;if(o>v||t!==l&&/^\s*(#|$)/.test(n))return;let{mapping:i,value:a}=m(s,n,o);if(v=p(i,a)?i.column:1/0,t===l){let e=s.map(e=>({...e}));void 0===i.key&&/^[[{]/.test(a)&&e.pop(),u=function(e,t){let n=/^[[{]/.test(t)?"":t;for(let o of n?[]:t.match(c)??[]){let t=e.at(-1);"{"===o?e.push(d(0)):"["===o?e.push({kind:"list",column:0}):"}"===o||"]"===o?e.pop():t?.kind==="mapping"&&","===o?(void 0!==t.key&&t.entries.set(t.key,n),t.key=void 0):t?.kind==="mapping"&&/^:\s/.test(o)&&(t.key=n),n=/^([[{,]|:\s)/.test(o)?"":o}return/^[\w-]*$/.test(n)?{levels:e,word:n}:null}(e,a)}}),u);if(!x||!(o||x.word||/\S +$/.test(y.text.slice(0,n-y.from))))return null;let w=y.text.slice(n-y.from),$=/^[\w-]*/.exec(w)?.[0]??"",j=/^\s*:(\s|$)/.test(w.slice($.length)),A=":"===t.sliceDoc(n-1,n)?" ":"",S=new Map;for(let{label:t,text:n,description:o}of function(e,t){let n=t=>"object"!=typeof t?[]:t.$ref?n(e.$defs?.[t.$ref.replace("#/$defs/","")]):(t.anyOf??t.oneOf)?.flatMap(n)??[t],o=[e];for(let[e,i]of t.entries())if("list"===i.kind)o=o.flatMap(e=>n(e.items));else if(void 0===i.key){let t=o.flatMap(e=>n(e.items));if(!t.length||o.some(e=>e.properties))return b(o,i,0===e);return b(t,i,!1).map(e=>({...e,text:`- ${e.text}`}))}else{let e=i.key;o=("type"===e?o:f(o,i)).flatMap(t=>n(t.properties?.[e]??t.additionalProperties))}return o.flatMap(h)}(e,x.levels)){let e=j?n.replace(/: .*/,""):n;S.set(e,{label:j?e:t,detail:o.replaceAll("`",""),type:e.endsWith(": ")?"key":void 0,apply:(t,n,o,i)=>t.dispatch({...a.z(t.state,A+e,o,i+$.length),annotations:a.r.of(n)})})}if(!S.size||S.has(x.word+$))return null;let[M,E]=[n-x.word.length,[...S.values()]];if(!o||E.some(({label:e})=>e.includes(x.word)))return{from:M,options:E};let K=({label:e})=>[...x.word].findIndex((t,n)=>t!==e[n]);return{from:M,options:E.sort((e,t)=>K(t)-K(e)),filter:!1}}let g=n(21).b(async({state:{doc:e}})=>(await r.b("problems",{source:e.toString()}).catch(()=>[])).map(t=>(function(e,t){let n=e.line(Math.min(t.line,e.lines));for(;!n.text.trim()&&n.number>1;)n=e.line(n.number-1);let o=n.number===t.line?[...n.text].slice(0,t.column-1).join("").length:0,i=/^\S.*?(?=:\s|:$|[,}\]]|\s#|\s*$)/.exec(n.text.slice(o))?.[0],l=n.from+(i?o:n.text.search(/\S/));return{from:l,to:i?l+i.length:n.to,severity:"error",message:t.message,renderMessage:()=>{var e;let n;return e=t.message,(n=document.createElement("span")).className="vibenb-problem",(e.charAt(0).toUpperCase()+e.slice(1)).split("`").forEach((e,t)=>{n.append(t%2?Object.assign(document.createElement("code"),{textContent:e}):e)}),n}}})(e,t)),{delay:400});var k=n(22),x=n.n(k),w=n(23),$=n.n(w),j=n(24),A=n.n(j),S=n(25),M=n.n(S),E=n(26),K=n.n(E),D=n(27),O=n.n(D),z=n(28),C={};C.styleTagTransform=O(),C.setAttributes=M(),C.insert=A().bind(null,"head"),C.domAPI=$(),C.insertStyleElement=K(),x()(z.A,C),z.A&&z.A.locals&&z.A.locals;let I=i.EditorView.decorations.compute(["doc"],({doc:e})=>{let t=e.lineAt(l.m.exec(e.sliceString(0,200))?.[0].length??0);return i.Decoration.set(i.Decoration.line({class:"vibenb-magic-line"}).range(t.from))}),L=o.indentService.of(({state:e,simulatedBreak:t},n)=>{if(t!==n)return;let o=e.sliceDoc(0,n).split("\n");return function(e){let t=[],[n,o]=[0,1/0];for(let i of e){if((n=i.length-i.trimStart().length)>o||/^\s*(#|$)/.test(i))continue;let{mapping:e,value:l}=m(t,i,n);o=p(e,l)?e.column:1/0;let r=/^(&\S+\s*)?([|>][-+\d]*|[[{])?\s*(#.*)?$/.test(l);void 0!==e.key?n=e.column+2*!!r:r&&(n=e.column)}return n}(o.slice(o.findIndex(e=>e.trim())+1))});async function P(e){let t,[n,l]=await Promise.all([e.getLanguage("text/x-yaml"),r.J("schema").catch(()=>({}))]);return{on:[n?.support??[],o.indentUnit.of("  "),L,I,(t={Tab:e=>{let t,n;return a.$(e)||(t=e.state.selection.main,n=e.state.sliceDoc(e.state.doc.lineAt(t.head).from,t.head).trim(),!!(t.empty&&n&&y(l,e.state,t.head,!0))&&a.K(e))},Enter:a.$,Escape:a.N,ArrowDown:a.a(!0),ArrowUp:a.a(!1)},[a.y({override:[({state:e,pos:t,explicit:n})=>y(l,e,t,n)],activateOnCompletion:({type:e})=>"key"===e,defaultKeymap:!1,icons:!1,tooltipClass:()=>"vibenb-completion"}),i.EditorView.domEventHandlers({keydown(e,n){if(e.ctrlKey&&" "===e.key)return a.K(n);let o=!(e.shiftKey||e.ctrlKey||e.altKey||e.metaKey)&&!!t[e.key]?.(n);return o&&e.stopPropagation(),o}})]),g,(0,i.tooltips)({parent:document.body})],off:v}}}}]);