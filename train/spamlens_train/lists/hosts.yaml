# Model-written lists that correct and extend the public ones. Each value is a list of words.
# A leading dot means the hosts below a domain and not the domain itself.

mailers: >-
  sendgrid.net list-manage.com mailchimp.com mailchi.mp mcusercontent.com mandrillapp.com campaign-archive.com mcsv.net
  mailchimpapp.com rs6.net constantcontact.com ccsend.com awstrack.me amazonses.com mailgun.org mailgun.net
  sparkpostmail.com spmailtechno.com pstmrk.it postmarkapp.com exct.net exacttarget.com sfmc-content.com pardot.com
  klclick.com klclick1.com klclick2.com klclick3.com klaviyomail.com kmail-lists.com hubspotlinks.com hubspotemail.net
  hs-sites.com hubspotlinksstarter.com createsend.com createsend1.com cmail19.com cmail20.com cmail1.com cmail2.com
  mjt.lu mailjet.com sendibt2.com sendibt3.com sendibm1.com sendibm3.com sendibm4.com brevosend.com mlsend.com mlsend2.com
  mailerlite.com convertkit-mail.com convertkit-mail2.com kit-mail3.com kit-mail6.com beehiiv.com substack.com
  customeriomail.com intercom-mail.com intercom-clicks.com acemlna.com acemlnb.com acemlnc.com activehosted.com
  aweber.com getresponse.com e2ma.net icptrack.com en25.com eloqua.com mkt.com rsys2.net emarsys.net dotmailer.com
  dmtrk.net ddlnk.net omnisend.com soundestlink.com shopifyemail.com cleverreach.com crsend.com rapidmail.de
  emailsys1a.net inxmail.com govdelivery.com actionnetwork.org ngpvan.com everyaction.com narvar.com aftership.com
  app.link onelink.me sng.link adj.st attn.tv maillist-manage.com zcsend.net buttondown.email buttondown.com
  safelinks.protection.outlook.com urldefense.com urldefense.proofpoint.com mimecast.com mimecastprotect.com
  linkprotect.cudasvc.com groups.io googlegroups.com .zendesk.com .freshdesk.com .atlassian.net .myshopify.com
  unisender.com rdstation.email benchurl.com emltrk.com

open_hosts: >-
  storage.googleapis.com firebasestorage.googleapis.com storage.cloud.google.com sites.google.com docs.google.com
  drive.google.com script.google.com lookerstudio.google.com forms.gle forms.office.com sway.office.com
  .amazonaws.com .cloudfront.net .windows.net .azureedge.net .azurefd.net .onmicrosoft.com .sharepoint.com
  .googleusercontent.com .firebaseapp.com .page.link .run.app .cloudfunctions.net .r2.dev .backblazeb2.com
  .wasabisys.com .digitaloceanspaces.com .linodeobjects.com .aliyuncs.com .myqcloud.com .oraclecloud.com
  .appdomain.cloud .weebly.com .weeblysite.com .wordpress.com .godaddysites.com .mystrikingly.com .glitch.me
  .000webhostapp.com .tumblr.com .typeform.com .jotform.com .secureserver.net .mybluehost.me .tilda.ws
  dl.dropboxusercontent.com cdn.discordapp.com raw.githubusercontent.com telegra.ph t.me wa.me pastebin.com
  mediafire.com mega.nz 1drv.ms imgur.com ibb.co postimg.cc imgbox.com zupimages.net pbs.twimg.com

shorteners: t.co lnkd.in bit.ly tinyurl.com cutt.ly rb.gy rebrand.ly is.gd t.ly s.id clck.ru shorturl.at qrco.de

# Providers that the public list lacks, or that a brand's entry would otherwise claim.
free_mail: >-
  gmail.com googlemail.com outlook.com hotmail.com live.com icloud.com me.com yahoo.com yahoo.co.jp proton.me
  protonmail.com pm.me tutanota.com tuta.io mailbox.org posteo.de fastmail.com hey.com qq.com 163.com 126.com
  foxmail.com naver.com docomo.ne.jp ezweb.ne.jp mail.ru yandex.ru bk.ru orange.fr free.fr laposte.net t-online.de
  web.de gmx.de uol.com.br rediffmail.com libero.it wp.pl ziggo.nl kpnmail.nl

cheap_endings: >-
  top xyz icu click shop site online store club live buzz cfd sbs cyou bond rest quest monster lol fun space website
  tk ml ga cf gq pw cc ws su us biz info vip win bid loan work date download stream racing review party trade
  science men cam mom hair skin beauty makeup autos boats homes pics lat life world today best link uno xin asia
  my.id biz.id web.id zip mov wang ink help

# Words that tell nothing about who is writing, and brand names that are ordinary words too.
common_words: >-
  the and for from via your our you team support service services customer customers care help info mail email news
  newsletter account accounts security secure alert alerts notice notification notifications update updates admin
  billing payment payments order orders online shop store office center centre department dept official noreply reply
  com net org inc ltd llc gmbh group global express delivery web app bank card rewards offer offers deals system
  kundenservice konto client clients cliente clientes equipe equipo suporte soporte atendimento servicio klantenservice
  apple meta visa chase steam zoom stripe ledger ripple exodus kraken booking outlook aruba hermes allegro fidelity
  paramount norton ing ups citi aeon uber strato caixa elster telegram att tmobile
