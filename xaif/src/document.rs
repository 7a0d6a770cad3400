//! A document as a tree of elements. XAIF keeps everything in attributes, so there is no text.

use quick_xml::events::{BytesDecl, BytesEnd, BytesStart, Event};
use quick_xml::name::{Namespace, ResolveResult};
use quick_xml::{NsReader, Writer, XmlVersion};
use std::fmt;
use std::str::FromStr;

const NAMESPACE: &str = "http://www.mcs.anl.gov/XAIF";

/// In bytes.
pub const LARGEST_DOCUMENT: usize = 256 << 20;
const DEEPEST_NESTING: usize = 128;
const MOST_ATTRIBUTES: usize = 64;

/// What is wrong with a document, and where.
#[derive(Debug)]
pub struct Fault {
    pub line: usize,
    pub element: Option<String>,
    pub message: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let element = self.element.as_ref().map(|name| format!(", element <{name}>")).unwrap_or_default();
        write!(f, "line {}{element}: {}", self.line, self.message)
    }
}

impl std::error::Error for Fault {}

#[derive(Clone, Debug, Default)]
pub struct Element {
    /// Without a prefix.
    pub name: String,
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    /// 0 unless it was read.
    pub line: usize,
}

impl Element {
    pub fn new(name: &str) -> Element {
        Element { name: name.to_owned(), ..Element::default() }
    }

    pub fn with(mut self, key: &str, value: impl ToString) -> Element {
        self.attributes.retain(|(known, _)| known != key);
        self.attributes.push((key.to_owned(), value.to_string()));
        self
    }

    pub fn holding(mut self, children: impl IntoIterator<Item = Element>) -> Element {
        self.children.extend(children);
        self
    }

    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault { line: self.line, element: Some(self.name.clone()), message: message.into() }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|(known, _)| known == key).map(|(_, value)| value.as_str())
    }

    pub fn require(&self, key: &str) -> Result<&str, Fault> {
        self.get(key).ok_or_else(|| self.fault(format!("the attribute `{key}` is missing")))
    }

    pub fn number<T: FromStr>(&self, key: &str) -> Result<T, Fault> {
        let text = self.require(key)?;
        text.trim().parse().map_err(|_| self.fault(format!("`{key}` is \"{text}\", which is no number in its range")))
    }

    pub fn flag(&self, key: &str, default: bool) -> Result<bool, Fault> {
        match self.get(key).map(str::trim) {
            None => Ok(default),
            Some("true" | "1") => Ok(true),
            Some("false" | "0") => Ok(false),
            Some(text) => Err(self.fault(format!("`{key}` is \"{text}\", which is neither true nor false"))),
        }
    }

    /// The identifier of a vertex, for which the schema has a default.
    pub fn vertex_id(&self) -> &str {
        self.get("vertex_id").unwrap_or("1")
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Element> {
        self.children.iter().filter(move |child| child.name == name)
    }

    pub fn only<'a>(&'a self, name: &'a str) -> Result<&'a Element, Fault> {
        let mut found = self.all(name);
        match (found.next(), found.next()) {
            (Some(child), None) => Ok(child),
            (None, _) => Err(self.fault(format!("it needs a <{name}>"))),
            (_, Some(second)) => Err(second.fault(format!("<{}> takes only one", self.name))),
        }
    }

    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Element)) {
        visitor(self);
        self.children.iter().for_each(|child| child.visit(visitor));
    }

    fn opened(start: &BytesStart, namespace: &ResolveResult, line: usize) -> Result<Element, Fault> {
        let mut element = Element { line, ..Element::new(start.local_name().into_inner()) };
        if *namespace != ResolveResult::Bound(Namespace(NAMESPACE)) {
            return Err(element.fault(format!("it is not in the namespace {NAMESPACE}")));
        }
        for (index, attribute) in start.attributes().enumerate() {
            let attribute = attribute.map_err(|error| element.fault(error.to_string()))?;
            let value = attribute
                .normalized_value(XmlVersion::Implicit1_0)
                .map_err(|error| element.fault(error.to_string()))?;
            let key = attribute.key.into_inner();
            if index == MOST_ATTRIBUTES {
                return Err(element.fault(format!("it has more than {MOST_ATTRIBUTES} attributes")));
            } else if value.contains(|letter: char| letter.is_ascii_control() && !letter.is_ascii_whitespace()) {
                return Err(element.fault(format!("`{key}` holds a control character")));
            } else if !key.contains(':') && key != "xmlns" {
                element.attributes.push((key.to_owned(), value.into_owned()));
            }
        }
        Ok(element)
    }

    /// Reads a document in UTF-8. One with a document type is refused, so no entity is ever defined or fetched.
    pub fn parse(bytes: &[u8]) -> Result<Element, Fault> {
        let lines = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte == b'\n').count();
        let whole = |line, message: String| Fault { line, element: None, message };
        if bytes.len() > LARGEST_DOCUMENT {
            return Err(whole(1, format!("the document is larger than {} MiB", LARGEST_DOCUMENT >> 20)));
        }
        let text = str::from_utf8(bytes)
            .map_err(|error| whole(1 + lines(&bytes[..error.valid_up_to()]), "the text is not UTF-8".into()))?;
        let text = text.trim_start_matches('\u{feff}');
        let (mut reader, mut open, mut root) = (NsReader::from_str(text), Vec::<Element>::new(), None);
        let (mut line, mut counted) = (1, 0);
        loop {
            let position = (reader.buffer_position() as usize).clamp(counted, text.len());
            (line, counted) = (line + lines(&text.as_bytes()[counted..position]), position);
            let fault = |message: String| Fault { line, element: open.last().map(|at| at.name.clone()), message };
            let closed = match reader.read_resolved_event().map_err(|error| fault(format!("malformed XML: {error}")))? {
                (_, Event::Start(_) | Event::Empty(_)) if root.is_some() => {
                    return Err(fault("a second root element".into()));
                }
                (_, Event::Start(_)) if open.len() == DEEPEST_NESTING => {
                    return Err(fault(format!("elements nest more than {DEEPEST_NESTING} deep")));
                }
                (namespace, Event::Start(start)) => {
                    open.push(Element::opened(&start, &namespace, line)?);
                    continue;
                }
                (namespace, Event::Empty(start)) => Element::opened(&start, &namespace, line)?,
                (_, Event::End(_)) => open.pop().ok_or_else(|| whole(line, "an end tag with no start".into()))?,
                (_, Event::DocType(_)) => {
                    return Err(fault("XAIF has no document type, and entities are not read".into()));
                }
                (_, Event::Text(blank)) if blank.trim().is_empty() => continue,
                (_, Event::Comment(_) | Event::Decl(_) | Event::PI(_)) => continue,
                (_, Event::Eof) if !open.is_empty() => {
                    return Err(fault("the document ends within this element".into()));
                }
                (_, Event::Eof) => break,
                _ => return Err(fault("XAIF has no text between its elements".into())),
            };
            match open.last_mut() {
                Some(parent) => parent.children.push(closed),
                None => root = Some(closed),
            }
        }
        match root {
            Some(root) if root.name == "CallGraph" => Ok(root),
            Some(other) => Err(other.fault("the root of XAIF is a <CallGraph>")),
            None => Err(whole(line, "the document is empty, and has no <CallGraph>".into())),
        }
    }

    fn write_into(&self, writer: &mut Writer<Vec<u8>>, is_root: bool) -> std::io::Result<()> {
        let name = format!("xaif:{}", self.name);
        let mut start = BytesStart::new(&name).with_attributes(is_root.then_some(("xmlns:xaif", NAMESPACE)));
        for (key, value) in &self.attributes {
            // XML has no way to write most control characters.
            start
                .push_attribute((key.as_str(), value.replace(|letter: char| letter.is_control(), "\u{fffd}").as_str()));
        }
        if self.children.is_empty() {
            return writer.write_event(Event::Empty(start));
        }
        writer.write_event(Event::Start(start))?;
        self.children.iter().try_for_each(|child| child.write_into(writer, false))?;
        writer.write_event(Event::End(BytesEnd::new(&name)))
    }

    /// The document of which this is the root.
    pub fn to_document(&self) -> String {
        let mut writer = Writer::new_with_indent(Vec::new(), ' ', 1);
        let written = writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)));
        written.and_then(|()| self.write_into(&mut writer, true)).expect("memory takes any write");
        String::from_utf8_lossy(&writer.into_inner()).into_owned() + "\n"
    }
}
